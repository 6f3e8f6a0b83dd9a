/* Tables, for a page. */
#include "base/text.h"
#include "export/html/page.h"

#include <inttypes.h>
#include <math.h>

enum {
	BUCKETS_MAX = 64
};

static bool has_key(const struct column *column, const char *key)
{
	return column->key && text_equal(column->key, key);
}

static bool is_histogram(const struct column *column, const struct cell *cell)
{
	return has_key(column, "histogram") && cell->kind == CELL_TABLE &&
	       cell->table->column_count == 1 && table_rows(cell->table) <= BUCKETS_MAX;
}

struct histogram {
	int64_t counts[BUCKETS_MAX];
	size_t buckets;
};

static void add_histogram(struct histogram *sum, const struct table *list)
{
	sum->buckets = MAX(sum->buckets, table_rows(list));
	for (size_t i = 0; i < table_rows(list); i++)
		sum->counts[i] += table_row(list, i)->number;
}

static void write_histogram(FILE *out, const struct histogram *histogram)
{
	putc('[', out);
	for (size_t i = 0; i < histogram->buckets; i++)
		fprintf(out, "%s%" PRId64, i ? "," : "", histogram->counts[i]);
	putc(']', out);
}

static void write_thread(struct page *page, uint32_t number)
{
	const struct thread *thread = model_thread(page->model, number);
	uint32_t name = page_text(page, thread->name);

	fprintf(page->out, "[\"thread\",[%u,%u,%u,%u]]", name, thread->pid, thread->tid,
		page_text(page, thread->command));
}

static void write_rows(struct page *page, const struct table *table, size_t most_rows, long end);

static void write_cell(struct page *page, const struct column *column, const struct cell *cell,
		       long end)
{
	static const char *const units[] = {
		[CELL_COUNT] = "count", [CELL_NS] = "ns",	[CELL_BYTES] = "bytes",
		[CELL_REAL] = "real",	[CELL_SHARE] = "share", [CELL_BOOL] = "bool",
	};
	FILE *out = page->out;

	if (is_histogram(column, cell)) {
		struct histogram histogram = { 0 };

		add_histogram(&histogram, cell->table);
		fputs("[\"histogram\",", out);
		write_histogram(out, &histogram);
		putc(']', out);
		return;
	}
	switch (cell->kind) {
	case CELL_NULL:
		fputs("null", out);
		break;
	case CELL_NUMBER: /* it may need more bits than a script's numbers have */
		fprintf(out, "[\"number\",\"%" PRId64 "\"]", cell->number);
		break;
	case CELL_COUNT:
	case CELL_NS:
	case CELL_BYTES:
	case CELL_BOOL:
		fprintf(out, "[\"%s\",%" PRId64 "]", units[cell->kind], cell->number);
		break;
	case CELL_REAL:
	case CELL_SHARE:
		if (isfinite(cell->real))
			fprintf(out, "[\"%s\",%.9g]", units[cell->kind], cell->real);
		else
			fputs("null", out);
		break;
	case CELL_TEXT:
		fprintf(out, "[\"text\",%u]", page_text(page, cell->text));
		break;
	case CELL_THREAD:
		write_thread(page, (uint32_t)cell->number);
		break;
	case CELL_STACK:
		fprintf(out, "[\"stack\",%u]", page_stack(page, (uint32_t)cell->number));
		break;
	case CELL_TABLE:
	case CELL_RECORD:
		fputs("[\"table\",{", out);
		write_rows(page, cell->table, NESTED_ROWS, end);
		fputs("}]", out);
		break;
	}
}

/* No row begins after the offset `end`. */
static void write_rows(struct page *page, const struct table *table, size_t most_rows, long end)
{
	FILE *out = page->out;

	fprintf(out, "\"count\":%zu,\"columns\":[", table_rows(table) + table->rows_left_out);
	for (size_t i = 0; i < table->column_count; i++) {
		fprintf(out, "%s[%u,", i ? "," : "", page_text(page, table->columns[i].key));
		fprintf(out, "%u]", page_text(page, table->columns[i].title));
	}
	fputs("],\"rows\":[", out);
	for (size_t row = 0; row < MIN(table_rows(table), most_rows) && ftell(out) < end; row++) {
		fputs(row ? ",[" : "[", out);
		for (size_t i = 0; i < table->column_count; i++) {
			if (i)
				putc(',', out);
			write_cell(page, &table->columns[i], &table_row(table, row)[i], end);
		}
		putc(']', out);
	}
	putc(']', out);
}

void page_write_table(struct page *page, const struct table *table, size_t most_bytes)
{
	struct histogram histogram = { 0 };
	uint64_t total_ns = 0;

	/* These cover the rows that the page leaves out, too. */
	for (size_t i = 0; i < table->cells.count; i++) {
		const struct column *column = &table->columns[i % table->column_count];
		const struct cell *cell = &table->cells.items[i];

		if (cell->kind == CELL_NS && has_key(column, "ns"))
			total_ns += (uint64_t)cell->number;
		else if (is_histogram(column, cell))
			add_histogram(&histogram, cell->table);
	}
	fputs("{\"title\":", page->out);
	page_write_text(page, table->title, TEXT_COLUMNS);
	fprintf(page->out,
		",\"total_ns\":%" PRIu64 ",\"histogram\":", table->rows_left_out ? 0 : total_ns);
	write_histogram(page->out, &histogram);
	putc(',', page->out);
	write_rows(page, table, TABLE_ROWS, ftell(page->out) + (long)most_bytes);
	putc('}', page->out);
}
