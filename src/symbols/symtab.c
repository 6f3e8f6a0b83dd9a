#include "symbols/symtab.h"

#include "base/text.h"
#include "symbols/demangle.h"

enum {
	ALIASES_MAX = 256,
	RANKED_MAX_BYTES = 4096,
};

void symbol_table_read(const struct sections *sections, const Elf64_Shdr *section,
		       struct symbol_table *table)
{
	const Elf64_Shdr *names = section_linked(sections, section);

	*table = (struct symbol_table){ .word_bytes = sections->file->word_bytes };
	if (!names)
		return;
	table->entries = section_load(sections, section);
	table->names = section_load(sections, names);
	if (!table->entries || !table->names)
		return;
	table->count =
		section->sh_size / (table->word_bytes == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym));
	table->names_bytes = names->sh_size;
}

static Elf64_Sym symbol_at(const struct symbol_table *table, size_t index)
{
	Elf64_Sym wide;
	Elf32_Sym narrow;

	if (table->word_bytes == 8) {
		memcpy(&wide, table->entries + index * sizeof(wide), sizeof(wide));
		return wide;
	}
	memcpy(&narrow, table->entries + index * sizeof(narrow), sizeof(narrow));
	return (Elf64_Sym){ narrow.st_name,  narrow.st_info,  narrow.st_other,
			    narrow.st_shndx, narrow.st_value, narrow.st_size };
}

const char *symbol_table_name(const struct symbol_table *table, uint64_t index)
{
	if (index >= table->count)
		return NULL;

	size_t offset = symbol_at(table, index).st_name;

	return offset < table->names_bytes && table->names[offset] ? table->names + offset : NULL;
}

Elf64_Sym symbol_table_find(const struct symbol_table *table, const char *name)
{
	for (size_t i = 0; i < table->count; i++) {
		const char *found = symbol_table_name(table, i);

		if (found && text_equal(found, name) && symbol_at(table, i).st_shndx != SHN_UNDEF)
			return symbol_at(table, i);
	}
	return (Elf64_Sym){ 0 };
}

void symbol_table_free(struct symbol_table *table)
{
	free(table->entries);
	free(table->names);
}

/* A range's value is the symbol's index, above a bit that says which table it is in. */
static void index_table(struct functions *functions, const struct symbol_table *table)
{
	for (size_t i = 0; i < table->count; i++) {
		Elf64_Sym symbol = symbol_at(table, i);
		unsigned int type = ELF64_ST_TYPE(symbol.st_info);
		/* Assembly often gives a function a size and no type. */
		bool is_code = type == STT_FUNC || type == STT_GNU_IFUNC ||
			       (type == STT_NOTYPE && symbol.st_size);
		struct ranges *ranges = symbol.st_size ? &functions->sized : &functions->unsized;

		if (type == STT_OBJECT && symbol.st_size)
			ranges = &functions->variables;
		else if (!is_code)
			continue;
		if (symbol.st_shndx == SHN_UNDEF || !symbol_table_name(table, i))
			continue;
		if (!ranges_add(ranges, symbol.st_value, symbol.st_value + MAX(symbol.st_size, 1),
				i << 1 | (table == &functions->dynamic)))
			return;
	}
}

void functions_index(struct functions *functions)
{
	index_table(functions, &functions->full);
	index_table(functions, &functions->dynamic);
	ranges_sort(&functions->sized);
	ranges_sort(&functions->unsized);
	ranges_sort(&functions->variables);
}

void functions_free(struct functions *functions)
{
	symbol_table_free(&functions->full);
	symbol_table_free(&functions->dynamic);
	ranges_free(&functions->sized);
	ranges_free(&functions->unsized);
	ranges_free(&functions->variables);
}

/* Lower is better: public, then with few leading underscores, then short. */
static uint64_t rank(const char *name, const Elf64_Sym *symbol)
{
	uint64_t is_private = ELF64_ST_BIND(symbol->st_info) == STB_LOCAL;
	uint64_t underscores =
		MIN(strspn(name, "_"), 8) + (text_starts_with(name, "__GI_") ? 8 : 0);

	return is_private << 40 | underscores << 32 |
	       symbol_plain_length(name, strnlen(name, RANKED_MAX_BYTES));
}

static const char *best_alias(const struct functions *functions, const struct ranges *ranges,
			      uint64_t address)
{
	const struct range *last = ranges_find(ranges, address);
	const char *best = NULL;
	uint64_t best_rank = 0;

	if (!last)
		return NULL;

	size_t count = MIN((size_t)(last - ranges->list.items) + 1, ALIASES_MAX);

	for (size_t back = 0; back < count && (last - back)->start == last->start; back++) {
		const struct range *alias = last - back;
		const struct symbol_table *table =
			alias->value & 1 ? &functions->dynamic : &functions->full;
		const char *name = symbol_table_name(table, alias->value >> 1);
		Elf64_Sym symbol = symbol_at(table, alias->value >> 1);

		if (!name || alias->end <= address)
			continue;

		uint64_t own_rank = rank(name, &symbol);

		/* Later in ASCII wins a tie, so that _exit beats _Exit. */
		if (!best || own_rank < best_rank ||
		    (own_rank == best_rank && strcmp(name, best) > 0)) {
			best = name;
			best_rank = own_rank;
		}
	}
	return best;
}

const char *functions_covering(const struct functions *functions, uint64_t address)
{
	return best_alias(functions, &functions->sized, address);
}

const char *functions_starting(const struct functions *functions, uint64_t address)
{
	return best_alias(functions, &functions->unsized, address);
}

const char *variable_covering(const struct functions *functions, uint64_t address, uint64_t *offset)
{
	const struct range *range = ranges_find(&functions->variables, address);

	*offset = range ? address - range->start : 0;
	return best_alias(functions, &functions->variables, address);
}
