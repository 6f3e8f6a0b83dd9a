/* A query's result for people. */
#include "base/units.h"
#include "export/query.h"

#include <inttypes.h>

static void add_cell(struct grid *grid, const struct cell *cell)
{
	if (cell->kind == CELL_NUMBER)
		grid_add(grid, PLAIN, "%" PRId64, cell->number);
	else if (cell->kind == CELL_REAL)
		grid_add(grid, PLAIN, "%.15g", cell->real);
	else if (cell->kind == CELL_TEXT)
		grid_add(grid, PLAIN, "%s", cell->text);
	else
		grid_add(grid, FAINT, "null");
}

struct error *query_write_text(const struct screen *screen, const struct table *rows,
			       size_t most_rows)
{
	CLEANUP(grid_free)
	struct grid grid = { .columns = MIN(rows->column_count, GRID_COLUMNS_MAX) };
	size_t shown = MIN(table_rows(rows), most_rows);
	/* Cutting a column to fit would cut numbers too. */
	struct screen unbounded = { screen->out, INT32_MAX, screen->has_colour };

	for (size_t column = 0; column < grid.columns; column++)
		grid_add(&grid, FAINT, "%s", rows->columns[column].key);
	for (size_t row = 0; row < shown; row++)
		for (size_t column = 0; column < grid.columns; column++) {
			const struct cell *cell = &table_row(rows, row)[column];

			grid.is_right_aligned[column] |=
				cell->kind == CELL_NUMBER || cell->kind == CELL_REAL;
			add_cell(&grid, cell);
		}
	TRY(grid_print(&grid, &unbounded, 2));
	if (!table_rows(rows))
		screen_paragraph(screen, FAINT, "No rows.");
	if (shown < table_rows(rows))
		screen_paragraph(screen, FAINT, "… and %s more (--limit 0 shows all)",
				 format_count(table_rows(rows) - shown).text);
	if (grid.columns < rows->column_count)
		screen_paragraph(screen, FAINT, "… and %zu more columns (--json has all)",
				 rows->column_count - grid.columns);
	return NULL;
}
