#include "symbols/names.h"

#include "symbols/cfi.h"
#include "symbols/debug_file.h"
#include "symbols/demangle.h"
#include "symbols/go_table.h"
#include "symbols/imports.h"
#include "symbols/source.h"
#include "symbols/x86.h"

#include <inttypes.h>

struct name_table {
	const struct binary *binary;
	bool is_loaded;
	struct sections sections;
	struct functions functions;
	struct imports imports;
	struct cfi cfi;
	struct go_table go;
	struct source *source; /* NULL without DWARF */
	struct strings texts;  /* of the last look-up */
};

struct error *name_table_new(const struct binary *binary, struct name_table **out)
{
	struct name_table *table = calloc(1, sizeof(*table));

	TRY_ALLOC(table);
	table->binary = binary;
	table->cfi.file = &binary->file;
	table->imports.sections = &table->sections;
	table->imports.functions = &table->functions;
	*out = table;
	return NULL;
}

void name_table_free(struct name_table *table)
{
	if (!table)
		return;
	strings_free(&table->texts);
	source_free(table->source);
	cfi_free(&table->cfi);
	go_table_free(&table->go);
	imports_free(&table->imports);
	functions_free(&table->functions);
	sections_free(&table->sections);
	free(table);
}

static bool has_dwarf(const struct sections *sections)
{
	return section_named(sections, ".debug_info") != NULL;
}

static struct source *open_source(const struct binary *binary, const struct sections *sections,
				  const char *path)
{
	AUTO(debug_file) *shared = debug_file_find_shared(binary, sections, path);

	return source_open(sections, shared ? &shared->sections : NULL);
}

static void load(struct name_table *table)
{
	const struct binary *binary = table->binary;
	const struct sections *own = &table->sections;

	table->is_loaded = true;
	sections_read(&binary->file, &table->sections);
	go_table_read(own, &table->go);

	bool has_symbols = section_of_type(own, SHT_SYMTAB) != NULL;
	AUTO(debug_file) *debug =
		has_symbols && has_dwarf(own) ? NULL : debug_file_find(binary, own);
	const struct sections *symbols = debug && !has_symbols ? &debug->sections : own;

	symbol_table_read(symbols, section_of_type(symbols, SHT_SYMTAB), &table->functions.full);
	symbol_table_read(own, section_of_type(own, SHT_DYNSYM), &table->functions.dynamic);
	functions_index(&table->functions);
	if (has_dwarf(own))
		table->source = open_source(binary, own, binary->path);
	else if (debug && has_dwarf(&debug->sections))
		table->source = open_source(binary, &debug->sections, debug->path);
}

/* A symbol with no size borrows the extent of the CFI that starts with it. */
static const char *unsized_symbol(struct name_table *table, uint64_t address)
{
	const struct range *function =
		table->functions.unsized.list.count ? cfi_function(&table->cfi, address) : NULL;

	if (!function)
		return NULL;

	/* The CFI of a signal trampoline starts a byte early, for unwinders that look there. */
	uint64_t start =
		function->start + x86_is_signal_return(&table->binary->file, function->start + 1);

	return functions_starting(&table->functions, start);
}

static const char *display_name(struct name_table *table, const char *symbol)
{
	return symbol ? symbol_display_name(&table->texts, symbol) : NULL;
}

static const char *function_name(struct name_table *table, uint64_t address)
{
	const char *stub = display_name(table, imports_stub_around(&table->imports, address));

	if (stub)
		return strings_format(&table->texts, "%s@plt", stub);

	const char *symbol = functions_covering(&table->functions, address);

	return display_name(table, symbol ? symbol : unsized_symbol(table, address));
}

static void name_variable(struct name_table *table, uint64_t address, struct address_names *out)
{
	uint64_t offset;
	const char *name =
		display_name(table, variable_covering(&table->functions, address, &offset));

	if (name && offset)
		name = strings_format(&table->texts, "%s+0x%" PRIx64, name, offset);
	out->places[0] = (struct source_place){ name };
	out->count = name != NULL;
	out->callee = NULL;
}

void name_table_lookup(struct name_table *table, uint64_t address, struct address_names *out)
{
	if (!table->is_loaded)
		load(table);
	strings_free(&table->texts);
	out->count = 0;
	if (binary_holds_data(table->binary, address)) {
		name_variable(table, address, out);
		return;
	}
	out->callee = NULL;
	go_table_names(&table->go, address, out);
	if (out->count)
		return;
	if (table->source)
		source_lookup(table->source, address, &table->texts, out);

	/* DWARF has the name that the function was defined by, which may be an internal one. */
	const char *function = function_name(table, address);

	if (function) {
		if (!out->count)
			out->places[out->count++] = (struct source_place){ 0 };
		out->places[out->count - 1].function = function;
	}
	out->callee = display_name(table, imports_called_before(&table->imports, address + 1));
}
