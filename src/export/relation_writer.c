#include "export/relation_writer.h"

#include <stdarg.h>

void outlet_init(struct outlet *outlet, struct relation_writer *writer, const char *format, ...)
{
	const struct relation_sink *sink = writer->sink;
	char *name = outlet->relation.name;
	va_list arguments;

	*outlet = (struct outlet){ .writer = writer };
	va_start(arguments, format);
	vsnprintf(name, sizeof(outlet->relation.name), format, arguments);
	va_end(arguments);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	outlet->need = sink->need ? sink->need(sink->context, name) : NEED_ROWS;
	if (outlet->need) {
		snprintf(writer->stage, sizeof(writer->stage), "building %s", name);
		progress_begin(writer->request->progress, writer->stage, 0);
	}
}

struct error *outlet_begin(struct outlet *outlet, const struct attribute *attributes, size_t count)
{
	const struct relation_sink *sink = outlet->need ? outlet->writer->sink : NULL;

	outlet->relation.attributes = attributes;
	outlet->relation.count = count;
	return sink && sink->begin ? sink->begin(sink->context, &outlet->relation) : NULL;
}

struct error *outlet_row(const struct outlet *outlet, const struct cell *cells)
{
	if (outlet->need != NEED_ROWS)
		return NULL;

	const struct relation_sink *sink = outlet->writer->sink;

	progress_step(outlet->writer->request->progress);
	return sink->row(sink->context, &outlet->relation, cells);
}

static void refer_by_id(struct table *table)
{
	array_for_each(cell, &table->cells)
		if (cell->kind == CELL_THREAD || cell->kind == CELL_STACK)
			*cell = ID_CELL(cell->number);
		else if (cell->kind == CELL_TABLE || cell->kind == CELL_RECORD)
			refer_by_id(cell->table);
}

struct error *outlet_table(struct outlet *outlet, struct table *table)
{
	AUTO_FREE struct attribute *attributes = calloc(table->column_count, sizeof(*attributes));

	TRY_ALLOC(attributes);
	refer_by_id(table);
	for (size_t i = 0; i < table->column_count; i++)
		attributes[i].name = table->columns[i].key ? table->columns[i].key : "value";
	TRY(outlet_begin(outlet, attributes, table->column_count));
	for (size_t row = 0; row < table_rows(table); row++)
		TRY(outlet_row(outlet, table_row(table, row)));
	return NULL;
}
