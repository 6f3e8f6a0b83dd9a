#include "export/text_table.h"

#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>

void grid_append_frames(struct grid *grid, const struct frame *const frames[TELLING_FRAMES])
{
	for (size_t i = 0; i < TELLING_FRAMES && frames[i]; i++) {
		const char *name = frames[i]->function ? frames[i]->function : frames[i]->module;

		grid_append(grid, "%s%s%s", i ? " ← " : "", name ? name : "?",
			    frames[i]->flags & FRAME_KERNEL && frames[i]->function ? " (kernel)" :
										     "");
		/* In a stripped program, the library function that it called is the only clue. */
		if (!i && frames[i]->flags & FRAME_UNNAMED && frames[i]->callee)
			grid_append(grid, " in %s", frames[i]->callee);
		if (frames[i]->flags & FRAME_KERNEL)
			break;
	}
}

static void append_thread(struct grid *grid, const struct thread *thread)
{
	grid_append(grid, "%s", thread->name);
	if (thread->tid)
		grid_append(grid, " (%u)", thread->tid);
}

static void append_value(struct grid *grid, const struct model *model, const struct cell *cell)
{
	const struct frame *frames[TELLING_FRAMES];
	uint64_t size = cell->number < 0 ? -(uint64_t)cell->number : (uint64_t)cell->number;
	const char *sign = cell->number < 0 ? "-" : "";

	switch (cell->kind) {
	case CELL_NUMBER:
		grid_append(grid, "%" PRId64, cell->number);
		break;
	case CELL_COUNT:
		grid_append(grid, "%s%s", sign, format_count(size).text);
		break;
	case CELL_NS:
		grid_append(grid, "%s%s", sign, format_duration(size).text);
		break;
	case CELL_BYTES:
		grid_append(grid, "%s%s", sign, format_size(size).text);
		break;
	case CELL_REAL:
		grid_append(grid, "%.2f", cell->real);
		break;
	case CELL_SHARE:
		grid_append(grid, "%s",
			    format_share((uint64_t)(cell->real * 1e9), 1000000000).text);
		break;
	case CELL_BOOL:
		grid_append(grid, "%s", cell->number ? "yes" : "no");
		break;
	case CELL_TEXT:
		grid_append(grid, "%s", cell->text);
		break;
	case CELL_THREAD:
		append_thread(grid, model_thread(model, (uint32_t)cell->number));
		break;
	case CELL_STACK:
		stack_telling_frames(&model->stacks, (uint32_t)cell->number, frames);
		grid_append_frames(grid, frames);
		break;
	case CELL_NULL:
	case CELL_TABLE:
	case CELL_RECORD:
		break;
	}
}

static bool is_quantity(enum cell_kind kind)
{
	return kind >= CELL_NUMBER && kind <= CELL_SHARE;
}

/* What the column holds in the rows that are shown: CELL_NULL if nothing. */
static enum cell_kind kind_of_column(const struct table *table, size_t column, size_t rows)
{
	for (size_t row = 0; row < rows && table->columns[column].title; row++)
		if (table_row(table, row)[column].kind != CELL_NULL)
			return table_row(table, row)[column].kind;
	return CELL_NULL;
}

struct error *text_write_table(const struct screen *screen, const struct model *model,
			       const struct table *table, size_t most_rows)
{
	CLEANUP(grid_free) struct grid grid = { 0 };
	size_t rows = MIN(table_rows(table), most_rows), shown[GRID_COLUMNS_MAX] = { 0 };
	size_t left_out = table_rows(table) - rows + table->rows_left_out;

	if (table->title)
		screen_paragraph(screen, STRONG, "%s", table->title);
	for (size_t column = 0; column < table->column_count && grid.columns < GRID_COLUMNS_MAX;
	     column++) {
		enum cell_kind kind = kind_of_column(table, column, rows);

		if (kind == CELL_NULL)
			continue;
		grid.is_right_aligned[grid.columns] = is_quantity(kind);
		shown[grid.columns++] = column;
		grid_add(&grid, FAINT, "%s", table->columns[column].title);
	}
	if (!grid.columns) {
		screen_paragraph(screen, PLAIN, "Nothing to show.");
		return NULL;
	}
	for (size_t row = 0; row < rows; row++)
		for (size_t i = 0; i < grid.columns; i++) {
			grid_add(&grid, PLAIN, "%s", "");
			append_value(&grid, model, &table_row(table, row)[shown[i]]);
		}
	TRY(grid_print(&grid, screen, 2));
	if (left_out) {
		screen_say(screen, FAINT, "  … and %s more (--limit 0 shows all)",
			   format_count(left_out).text);
		putc('\n', screen->out);
	}
	return NULL;
}

struct error *text_write_record(const struct screen *screen, const struct model *model,
				const struct table *record)
{
	CLEANUP(grid_free) struct grid grid = { .columns = 2 };

	for (size_t column = 0; column < record->column_count; column++) {
		if (kind_of_column(record, column, 1) == CELL_NULL)
			continue;
		grid_add(&grid, FAINT, "%s", record->columns[column].title);
		grid_add(&grid, PLAIN, "%s", "");
		append_value(&grid, model, &table_row(record, 0)[column]);
	}
	return grid_print(&grid, screen, 2);
}

static void write_warnings(const struct screen *screen, const struct model *model)
{
	enum {
		WARNINGS_SHOWN = 3
	};
	const struct quality *quality = &model->quality;
	size_t warnings = 0;

	if (quality->damage)
		screen_paragraph(
			screen, STRONG,
			"The recording is damaged, so this is a partial result, cut short there: %s.",
			quality->damage);
	else if (quality->cut_short)
		screen_paragraph(
			screen, STRONG,
			"The recording was cut short, so this covers only its first part.");
	if (quality->events_lost)
		screen_paragraph(
			screen, STRONG,
			"The recorder fell behind and lost %s events, %s of them stacks. What they covered shows as unknown, or with no stack.",
			format_count(quality->events_lost).text,
			format_count(quality->losses[LOSS_STACKS]).text);
	if (model->target == TARGET_LIBRARY)
		screen_paragraph(
			screen, PLAIN,
			"The application recorded itself, with no kernel events, so whether its threads ran or waited is unknown. `wallpath record` shows that.");
	array_for_each(property, &model->properties)
		if (text_equal(property->key, "warning") && warnings++ < WARNINGS_SHOWN)
			screen_paragraph(screen, STRONG, "The recorder warned: %s.",
					 property->value);
	if (warnings > WARNINGS_SHOWN)
		screen_paragraph(screen, STRONG, "It gave %zu more warnings.",
				 warnings - WARNINGS_SHOWN);
}

void text_write_quality(const struct screen *screen, const struct model *model, const char *more)
{
	const struct quality *quality = &model->quality;
	char stacks[128] = "";

	if (quality->stacks)
		snprintf(stacks, sizeof(stacks), " %s of stacks are complete.",
			 format_share(quality->stacks_complete, quality->stacks).text);
	write_warnings(screen, model);
	screen_paragraph(screen, FAINT, "%s events, %s lost.%s%s%s",
			 format_count(quality->events).text,
			 quality->events_lost ? format_count(quality->events_lost).text : "none",
			 stacks, more ? " " : "", more ? more : "");
}
