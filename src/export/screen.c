#include "export/screen.h"

#include "base/text.h"

#include <stdarg.h>

enum {
	GAP = 2,
	NARROWEST_CUT = 12,
	/* The first column says what a row is about, so it is cut only when this much wider. */
	FIRST_COLUMN_FAVOUR = 30
};

/* NULL without memory. */
#define FORMATTED(format)                                     \
	({                                                    \
		va_list arguments;                            \
		char *text_;                                  \
		va_start(arguments, format);                  \
		if (vasprintf(&text_, format, arguments) < 0) \
			text_ = NULL;                         \
		va_end(arguments);                            \
		text_;                                        \
	})

static size_t print_emphasised(const struct screen *screen, enum emphasis emphasis,
			       const char *text, size_t most)
{
	bool is_coloured = screen->has_colour && emphasis != PLAIN;

	if (is_coloured)
		fputs(emphasis == STRONG ? "\033[1m" : "\033[2m", screen->out);

	size_t used = text_print_cut(screen->out, text, most);

	if (is_coloured)
		fputs("\033[0m", screen->out);
	return used;
}

void screen_say(const struct screen *screen, enum emphasis emphasis, const char *format, ...)
{
	AUTO_FREE char *text = FORMATTED(format);

	print_emphasised(screen, emphasis, text ? text : "(out of memory)", SIZE_MAX);
}

void screen_paragraph(const struct screen *screen, enum emphasis emphasis, const char *format, ...)
{
	AUTO_FREE char *text = FORMATTED(format);
	size_t used = 0;

	if (screen->listener && text)
		screen->listener->paragraph(screen->listener->context, emphasis, text);
	for (char *rest = text, *word; (word = strsep(&rest, " "));) {
		if (used) {
			bool fits = used + 1 + text_width(word) <= screen->width;

			putc(fits ? ' ' : '\n', screen->out);
			used = fits ? used + 1 : 0;
		}
		used += print_emphasised(screen, emphasis, word, screen->width);
	}
	putc('\n', screen->out);
}

void grid_add(struct grid *grid, enum emphasis emphasis, const char *format, ...)
{
	char *text = FORMATTED(format);

	if (text && array_push(&grid->cells, (struct grid_cell){ text, emphasis }))
		return;
	free(text);
	grid->lacked_memory = true;
}

void grid_append(struct grid *grid, const char *format, ...)
{
	AUTO_FREE char *more = FORMATTED(format);
	char *joined;

	if (grid->lacked_memory || !more ||
	    asprintf(&joined, "%s%s", array_last(&grid->cells)->text, more) < 0) {
		grid->lacked_memory = true;
		return;
	}
	free(array_last(&grid->cells)->text);
	array_last(&grid->cells)->text = joined;
}

static void fit_columns(const struct grid *grid, size_t room, size_t widths[GRID_COLUMNS_MAX])
{
	for (size_t i = 0; i < grid->cells.count; i++) {
		size_t width = MIN(text_width(grid->cells.items[i].text), room);

		widths[i % grid->columns] = MAX(widths[i % grid->columns], width);
	}
	for (;;) {
		size_t total = 0, widest = 0;

		for (size_t column = 0; column < grid->columns; column++) {
			total += widths[column] + (column && widths[column] ? GAP : 0);
			if (widths[column] > NARROWEST_CUT &&
			    widths[column] + (widest ? 0 : FIRST_COLUMN_FAVOUR) >= widths[widest])
				widest = column;
		}
		if (total <= room || widths[widest] <= NARROWEST_CUT)
			return;
		widths[widest]--;
	}
}

struct error *grid_print(const struct grid *grid, const struct screen *screen, size_t indent)
{
	size_t widths[GRID_COLUMNS_MAX] = { 0 }, pending = 0;

	TRY_ALLOC(!grid->lacked_memory);
	if (screen->listener)
		screen->listener->grid(screen->listener->context, grid);
	fit_columns(grid, screen->width - indent, widths);
	for (size_t i = 0; i < grid->cells.count; i++) {
		const struct grid_cell *cell = &grid->cells.items[i];
		size_t column = i % grid->columns, width = widths[column];
		size_t padding = width - MIN(text_width(cell->text), width);

		pending = column ? pending : indent;
		if (*cell->text) {
			fprintf(screen->out, "%*s",
				(int)(pending + (grid->is_right_aligned[column] ? padding : 0)),
				"");
			print_emphasised(screen, cell->emphasis, cell->text, width);
			pending = GAP + (grid->is_right_aligned[column] ? 0 : padding);
		} else if (width) {
			pending += width + GAP;
		}
		if (column + 1 == grid->columns)
			putc('\n', screen->out);
	}
	return NULL;
}

void grid_free(struct grid *grid)
{
	array_for_each(cell, &grid->cells)
		free(cell->text);
	array_free(&grid->cells);
}
