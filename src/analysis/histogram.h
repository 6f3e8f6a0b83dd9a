/* Durations by powers of two: slot N holds those from 2^N microseconds, and the ends are open. */
#pragma once
#include "analysis/result.h"

enum {
	HISTOGRAM_SLOTS = 24
};

struct histogram {
	uint64_t slots[HISTOGRAM_SLOTS];
};

void histogram_add(struct histogram *histogram, uint64_t ns);
void histogram_merge(struct histogram *sum, const struct histogram *part);

/* A list of the counts. */
struct error *histogram_table(const struct histogram *histogram, struct table **out);

/* "4 us ▁▃█▂ 64 us": a bar for each slot from the first in use to the last. NULL without memory. */
const char *histogram_sketch(const struct histogram *histogram, struct strings *texts);
