#include "symbols/kernel.h"

#include "base/array.h"
#include "base/text.h"
#include "symbols/demangle.h"

#include <errno.h>

enum {
	/* kallsyms gives no sizes. Beyond this, an address is in code that it does not list. */
	FUNCTION_MAX_BYTES = 256 << 10,
	READ_BYTES = 64 << 10,
	NAME_MAX_BYTES = 512,
	NO_NAME = 0,
};

/* Of the symbols at one address, that with the lowest rank stands for it. */
enum {
	RANK_END_OF_TEXT,
	RANK_SYSCALL, /* one without arguments shares its address with its 32-bit twin */
	RANK_FUNCTION,
	RANK_DATA = UINT8_MAX,
};

struct kernel_symbol {
	uint64_t address;
	uint32_t name; /* an offset in `texts`, or NO_NAME if it only ends the function before it */
	uint32_t rank;
};

struct kernel_names {
	ARRAY(struct kernel_symbol) symbols;
	ARRAY(char) texts;
};

DEFINE_AUTO(kernel_names, kernel_names_free)

static uint32_t rank(char type, const char *name)
{
	if (text_equal(name, "_etext") || text_equal(name, "_einittext"))
		return RANK_END_OF_TEXT;
	if (type != 't' && type != 'T' && type != 'w' && type != 'W')
		return RANK_DATA;
	if (text_starts_with(name, "__x64_sys_"))
		return RANK_SYSCALL;
	/* Markers such as __sched_text_start share the address of a real function. */
	if (text_ends_with(name, "text_start") || text_ends_with(name, "text_end"))
		return RANK_DATA - 1;
	return RANK_FUNCTION + (uint32_t)MIN(strspn(name, "_"), 8);
}

/* A line is "ADDRESS TYPE NAME", and then "\t[MODULE]" if it is in one. */
static struct error *add_line(struct kernel_names *names, char *line)
{
	char *rest;
	struct kernel_symbol symbol = { .address = strtoull(line, &rest, 16) };

	if (!symbol.address || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
		return NULL;

	char *name = rest + 3;
	size_t length = symbol_plain_length(name, MIN(strcspn(name, " \t\n"), NAME_MAX_BYTES));

	name[length] = '\0';
	if (!length || text_starts_with(name, "__pfx_") || text_starts_with(name, "__cfi_"))
		return NULL;
	symbol.rank = rank(rest[1], name);
	if (symbol.rank != RANK_END_OF_TEXT && symbol.rank != RANK_DATA) {
		symbol.name = (uint32_t)names->texts.count;
		TRY_ALLOC(array_reserve(&names->texts, names->texts.count + length + 1));
		memcpy(names->texts.items + names->texts.count, name, length + 1);
		names->texts.count += length + 1;
	}
	TRY_ALLOC(array_push(&names->symbols, symbol));
	return NULL;
}

static int compare_addresses(const void *left, const void *right)
{
	const struct kernel_symbol *a = left, *b = right;

	return COMPARE(a->address, b->address);
}

static void sort_and_drop_aliases(struct kernel_names *names)
{
	struct kernel_symbol *symbols = names->symbols.items;
	size_t sorted = 1, kept = 1;

	/* The kernel lists its own symbols in order, so only modules make a sort necessary. */
	while (sorted < names->symbols.count &&
	       symbols[sorted - 1].address <= symbols[sorted].address)
		sorted++;
	if (sorted < names->symbols.count)
		array_sort(&names->symbols, compare_addresses);
	for (size_t i = 1; i < names->symbols.count; i++) {
		if (symbols[i].address != symbols[kept - 1].address)
			symbols[kept++] = symbols[i];
		else if (symbols[i].rank < symbols[kept - 1].rank)
			symbols[kept - 1] = symbols[i];
	}
	names->symbols.count = kept;
}

struct error *kernel_names_load(const char *path, struct kernel_names **out)
{
	char buffer[READ_BYTES];
	AUTO_FCLOSE FILE *file = fopen(path, "re");

	if (!file)
		return error_from_errno("cannot open %s", path);
	setvbuf(file, buffer, _IOFBF, sizeof(buffer));

	AUTO(kernel_names) *names = calloc(1, sizeof(*names));
	AUTO_FREE char *line = NULL;
	size_t line_bytes = 0;

	/* The first byte is taken so that no name is at NO_NAME. */
	TRY_ALLOC(names && array_push(&names->texts, '\0'));
	while (getline(&line, &line_bytes, file) > 0)
		TRY(add_line(names, line));
	if (ferror(file))
		return error_from_errno("cannot read %s", path);
	if (!names->symbols.count)
		return error_hint(error_from_code(EPERM, "%s hides the kernel's addresses", path),
				  "run with CAP_SYSLOG, and with kernel.kptr_restrict below 2");
	sort_and_drop_aliases(names);
	*out = take_pointer(&names);
	return NULL;
}

const char *kernel_names_lookup(const struct kernel_names *names, uint64_t address)
{
	size_t after = array_lower_bound(&names->symbols, address, address + 1);

	if (!after)
		return NULL;

	const struct kernel_symbol *symbol = &names->symbols.items[after - 1];

	if (symbol->name == NO_NAME || address - symbol->address >= FUNCTION_MAX_BYTES)
		return NULL;
	return names->texts.items + symbol->name;
}

void kernel_names_free(struct kernel_names *names)
{
	if (!names)
		return;
	array_free(&names->symbols);
	array_free(&names->texts);
	free(names);
}
