/* ELF symbol tables, and the function that each address belongs to by them. */
#pragma once
#include "symbols/ranges.h"
#include "symbols/sections.h"

/* One table as it is in the file. A zeroed one is empty. */
struct symbol_table {
	uint8_t *entries;
	size_t count, word_bytes;
	char *names;
	size_t names_bytes;
};

/* Leaves the table empty if `section` is NULL or damaged. */
void symbol_table_read(const struct sections *sections, const Elf64_Shdr *section,
		       struct symbol_table *table);

/* The table owns the text. NULL if there is no such symbol, or it has no name. */
const char *symbol_table_name(const struct symbol_table *table, uint64_t index);

/* The symbol that the file defines under this name, or a zeroed one. It tries each in turn. */
Elf64_Sym symbol_table_find(const struct symbol_table *table, const char *name);

void symbol_table_free(struct symbol_table *table);

struct functions {
	struct symbol_table full, dynamic; /* the caller reads these, and then has them indexed */
	struct ranges sized, unsized, variables;
};

void functions_index(struct functions *functions);
void functions_free(struct functions *functions);

/* The best of the names whose symbols cover `address`, as the linker spells it; or NULL. */
const char *functions_covering(const struct functions *functions, uint64_t address);

/* The same for symbols with no size that are exactly at `address`. */
const char *functions_starting(const struct functions *functions, uint64_t address);

/* The same for the variable around `address`, and how far into it that is. */
const char *variable_covering(const struct functions *functions, uint64_t address,
			      uint64_t *offset);
