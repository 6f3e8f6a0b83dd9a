#include "export/json.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>

void json_write_text(FILE *out, const char *text)
{
	if (!text) {
		fputs_unlocked("null", out);
		return;
	}
	putc_unlocked('"', out);
	while (*text) {
		const char *start = text;
		uint32_t character = text_next(&text);

		if (character == '"' || character == '\\')
			putc_unlocked('\\', out);
		if (character >= TEXT_INVALID || text_is_control(character))
			fprintf(out, "\\u%04x", character >= TEXT_INVALID ? 0xfffd : character);
		else
			while (start < text)
				putc_unlocked(*start++, out);
	}
	putc_unlocked('"', out);
}

static void write_text_member(FILE *out, const char *opening, const char *text)
{
	fputs_unlocked(opening, out);
	json_write_text(out, text);
}

static void write_known_member(FILE *out, const char *opening, uint32_t number)
{
	if (number)
		fprintf(out, "%s%u", opening, number);
	else
		fprintf(out, "%snull", opening);
}

static void write_thread(FILE *out, const struct thread *thread)
{
	write_known_member(out, "{\"pid\":", thread->pid);
	write_known_member(out, ",\"tid\":", thread->tid);
	write_text_member(out, ",\"name\":", thread->name);
	write_text_member(out, ",\"command\":", thread->command);
	putc_unlocked('}', out);
}

static void write_stack(FILE *out, const struct stack_table *stacks, uint32_t stack)
{
	putc_unlocked('[', out);
	while (stack) {
		const struct frame *frame = stack_frame(stacks, stack);

		write_text_member(out, "{\"function\":", frame->function);
		write_text_member(out, ",\"module\":", frame->module);
		write_text_member(out, ",\"file\":", frame->file);
		write_known_member(out, ",\"line\":", frame->line);
		stack = stack_caller(stacks, stack);
		fputs_unlocked(stack ? "}," : "}", out);
	}
	putc_unlocked(']', out);
}

static void write_row(FILE *out, const struct model *model, const struct table *table, size_t row);

static void write_cell(FILE *out, const struct model *model, const struct cell *cell)
{
	switch (cell->kind) {
	case CELL_NULL:
		fputs_unlocked("null", out);
		break;
	case CELL_NUMBER:
	case CELL_COUNT:
	case CELL_NS:
	case CELL_BYTES:
		fprintf(out, "%" PRId64, cell->number);
		break;
	case CELL_REAL:
	case CELL_SHARE:
		if (isfinite(cell->real))
			fprintf(out, "%.15g", cell->real);
		else
			fputs_unlocked("null", out);
		break;
	case CELL_BOOL:
		fputs_unlocked(cell->number ? "true" : "false", out);
		break;
	case CELL_TEXT:
		json_write_text(out, cell->text);
		break;
	case CELL_THREAD:
		write_thread(out, model_thread(model, (uint32_t)cell->number));
		break;
	case CELL_STACK:
		write_stack(out, &model->stacks, (uint32_t)cell->number);
		break;
	case CELL_RECORD:
		write_row(out, model, cell->table, 0);
		break;
	case CELL_TABLE:
		putc_unlocked('[', out);
		for (size_t row = 0; row < table_rows(cell->table); row++) {
			if (row)
				putc_unlocked(',', out);
			write_row(out, model, cell->table, row);
		}
		putc_unlocked(']', out);
		break;
	}
}

static void write_row(FILE *out, const struct model *model, const struct table *table, size_t row)
{
	if (!table->columns[0].key) {
		write_cell(out, model, table_row(table, row));
		return;
	}
	for (size_t i = 0; i < table->column_count; i++) {
		write_text_member(out, i ? "," : "{", table->columns[i].key);
		putc_unlocked(':', out);
		write_cell(out, model, &table_row(table, row)[i]);
	}
	putc_unlocked('}', out);
}

void json_write_cell(FILE *out, const struct model *model, const struct cell *cell)
{
	write_cell(out, model, cell);
}

void json_write_record(FILE *out, const struct model *model, const struct table *record)
{
	write_row(out, model, record, 0);
	putc_unlocked('\n', out);
}
