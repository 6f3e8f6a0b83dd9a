/* Names for addresses in a binary, from its symbol tables and DWARF, demangled. */
#pragma once
#include "symbols/binary.h"

/* Loaded on first use, which may be slow. For one thread only. The binary must outlive it. */
struct name_table;

struct error *name_table_new(const struct binary *binary, struct name_table **out);
void name_table_free(struct name_table *table);

enum {
	INLINE_DEPTH_MAX = 64
};

struct source_place {
	const char *function, *file; /* NULL if unknown */
	uint32_t line;		     /* 0 if unknown */
};

/* The texts are valid until the table's next look-up. */
struct address_names {
	struct source_place places[INLINE_DEPTH_MAX]; /* innermost first */
	size_t count;				      /* 0 if nothing is known */
	/*
	 * If the address is the last byte of a call to an imported function, its name. That
	 * function is missing from the stack when it made a tail call, as sem_wait() does.
	 */
	const char *callee;
};

/*
 * A symbol names only the addresses that it covers, never those that merely follow it. An address
 * in a variable is named "NAME" or "NAME+0xOFFSET".
 */
void name_table_lookup(struct name_table *table, uint64_t address, struct address_names *out);
