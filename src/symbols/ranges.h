/* Finds the range around an address, among ranges that may nest. Add, then sort, then find. */
#pragma once
#include "base/array.h"

#include <stdint.h>

struct range {
	uint64_t start, end;
	uint64_t value; /* the caller's */
	uint64_t reach; /* the furthest end of this range and those before it */
};

struct ranges {
	ARRAY(struct range) list;
};

/* Skips an empty range. False without memory, or with more ranges than any real binary has. */
bool ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t value);

/* By start, and then by value. */
void ranges_sort(struct ranges *ranges);

/* The last range that covers `address`, or NULL. */
const struct range *ranges_find(const struct ranges *ranges, uint64_t address);

/* Where the uncovered stretch around `address` begins. */
uint64_t ranges_gap_start(const struct ranges *ranges, uint64_t address);

void ranges_free(struct ranges *ranges);
