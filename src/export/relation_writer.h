/* Between the files that turn a recording into tables. */
#pragma once
#include "export/relations.h"

struct relation_writer {
	const struct export_request *request;
	const struct relation_sink *sink;
	char stage[RELATION_NAME_BYTES + 16];
};

/* A table on its way to the sink. */
struct outlet {
	struct relation relation;
	struct relation_writer *writer;
	enum need need;
};

/* Names the table, and asks the sink whether it needs it. A dash becomes an underscore. */
PRINTF_LIKE(3)
void outlet_init(struct outlet *outlet, struct relation_writer *writer, const char *format, ...);

/* These do nothing if the sink has no need for it. */
struct error *outlet_begin(struct outlet *outlet, const struct attribute *attributes, size_t count);
struct error *outlet_row(const struct outlet *outlet, const struct cell *cells);
#define OUTLET_ROW(outlet, ...) outlet_row(outlet, (const struct cell[]){ __VA_ARGS__ })

/* Turns the table's threads and stacks into ids, and sends it. */
struct error *outlet_table(struct outlet *outlet, struct table *table);

#define ID_CELL(id) CELL_IF_KNOWN(NUMBER, id)

struct error *relations_of_views(struct relation_writer *writer);
struct error *relations_of_events(struct relation_writer *writer);
