/* Reads what `perf stat` wrote: with -x, with -j, or as a table, in any locale. */
#pragma once
#include "model/readings.h"

#include <stdio.h>

enum {
	IMPORT_BYTES_MAX = 256 << 20,
	IMPORT_LINE_BYTES = 8192
};

/*
 * Adds a reading for each count. The summary of a series goes into `totals`, so that nothing is
 * counted twice. A line that cannot be read in exactly one way is an error.
 */
struct error *perf_stat_read(FILE *file, struct readings *readings, struct readings *totals);
