/* The names that a JIT compiler gives its code, in lines of "START SIZE NAME". The text is
 * untrusted. */
#pragma once
#include "base/array.h"
#include "base/map.h"
#include "symbols/names.h"

enum {
	PERF_MAP_LINE_BYTES = 4096
};

struct perf_map_entry {
	uint64_t start, size;
	uint32_t function, file; /* offsets in `texts`; the file's is 0 if there is none */
	uint32_t line;
};

struct perf_map_link {
	uint32_t entry, older;
};

/* A zeroed map is empty. */
struct perf_map {
	ARRAY(struct perf_map_entry) entries;
	ARRAY(struct perf_map_link) links;
	struct map newest; /* link, by block of addresses */
	ARRAY(char) texts;
};

/* Takes one line, which it may change, and skips it if it is malformed. False if the map is full.
 */
bool perf_map_add(struct perf_map *map, char *line);

/* The number, from 1, of the latest entry that covers `address`; or 0. */
uint32_t perf_map_find(const struct perf_map *map, uint64_t address);

/* The texts are valid until the next addition. */
struct source_place perf_map_place(const struct perf_map *map, uint32_t number);

/* Leaves the map empty and usable. */
void perf_map_free(struct perf_map *map);
