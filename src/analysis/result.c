#include "analysis/result.h"

struct error *table_new(const struct column *columns, size_t column_count, struct table **out)
{
	*out = malloc(sizeof(**out));
	TRY_ALLOC(*out);
	**out = (struct table){ .columns = columns, .column_count = column_count };
	return NULL;
}

static void free_cells(const struct cell *cells, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if ((cells[i].kind == CELL_TABLE || cells[i].kind == CELL_RECORD) && cells[i].table)
			table_free(cells[i].table);
}

struct error *table_add_row(struct table *table, const struct cell *cells, size_t count)
{
	if (count != table->column_count ||
	    !array_reserve(&table->cells, table->cells.count + count)) {
		free_cells(cells, count);
		return count == table->column_count ? error_no_memory() :
						      error_new("a row does not fit its table");
	}
	for (size_t i = 0; i < count; i++) {
		bool lacks_table = (cells[i].kind == CELL_TABLE || cells[i].kind == CELL_RECORD) &&
				   !cells[i].table;

		table->cells.items[table->cells.count++] = lacks_table ? NULL_CELL : cells[i];
	}
	return NULL;
}

void table_free(struct table *table)
{
	free_cells(table->cells.items, table->cells.count);
	array_free(&table->cells);
	strings_free(&table->texts);
	free(table);
}

struct error *profile_add(struct profile *profile, struct profile_entry entry)
{
	if (!entry.ns)
		return NULL;

	struct profile_entry *sum = set_put(&profile->entries, &entry);

	TRY_ALLOC(sum);
	sum->ns += entry.ns;
	return NULL;
}

static int larger_first(const void *left, const void *right)
{
	const struct profile_entry *a = left, *b = right;

	if (a->ns != b->ns)
		return COMPARE(b->ns, a->ns);
	return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->stack, b->stack);
}

void profile_sort(struct profile *profile)
{
	set_sort(&profile->entries, larger_first);
}

void profile_free(struct profile *profile)
{
	set_free(&profile->entries);
}
