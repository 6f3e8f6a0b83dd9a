/*
 * A whole recording as flat tables, streamed row by row: what SQL and JSON Lines hold. Threads and
 * stacks are ids, nested cells hold ids too, and docs/sql.md describes the columns.
 */
#pragma once
#include "export/formats.h"

enum attribute_type {
	TYPE_ANY,
	TYPE_KEY,
	TYPE_INTEGER,
	TYPE_UNSIGNED, /* all 64 bits of its cells count */
	TYPE_REAL,
	TYPE_TEXT,
};

struct attribute {
	const char *name;
	enum attribute_type type;
};

enum {
	RELATION_NAME_BYTES = 96,
	/* The tables of all event types are written together, as are those of one view's tracks. */
	RELATION_SLOTS = EVENT_TYPES
};

struct relation {
	char name[RELATION_NAME_BYTES];
	const struct attribute *attributes;
	size_t count;
	size_t slot; /* no other table that is being written has it */
};

enum need {
	NEED_NOTHING,
	NEED_COLUMNS,
	NEED_ROWS
};

/* Only `row` is required. Nothing that an operation is given outlives the call. */
struct relation_sink {
	enum need (*need)(void *context, const char *name);
	struct error *(*begin)(void *context, const struct relation *relation);
	struct error *(*row)(void *context, const struct relation *relation,
			     const struct cell *cells);
	/* A table that is needed does not exist, because its view failed. */
	struct error *(*omit)(void *context, const char *name, const struct error *reason);
	void *context;
};

struct error *relations_write(const struct export_request *request,
			      const struct relation_sink *sink);
