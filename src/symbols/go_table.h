/* The table that Go's runtime keeps for its own tracebacks, which survives stripping. From Go 1.18.
 */
#pragma once
#include "base/bytes.h"
#include "symbols/names.h"
#include "symbols/sections.h"

/* A zeroed table is empty. The file must outlive it. */
struct go_table {
	const struct elf_file *file;
	uint8_t *data; /* followed by a NUL */
	size_t size;
	bool is_1_20; /* or later */
	uint64_t function_count, text;
	uint64_t names, units, files, values, functions; /* offsets of its parts */
	uint64_t function_data; /* the address that the trees of inlined calls count from, or 0 */
};

/* Leaves the table empty unless this is a Go binary. */
void go_table_read(const struct sections *sections, struct go_table *table);
void go_table_free(struct go_table *table);

/* Leaves `out` alone if the address is not in Go code. The table owns the texts. */
void go_table_names(const struct go_table *table, uint64_t address, struct address_names *out);

struct go_frame {
	enum {
		GO_NO_CODE,
		GO_CALLED,
		GO_ROOT,
		GO_SWITCHED, /* it moves to another stack, so its caller's frame is elsewhere */
	} kind;
	uint32_t size; /* from the stack pointer to the return address */
};

struct go_frame go_table_frame(const struct go_table *table, uint64_t address);
