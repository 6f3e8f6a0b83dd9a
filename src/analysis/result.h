/*
 * The shapes that analyses yield. Exporters know only these, so a new view gets every format.
 * A result borrows its texts, threads and stacks from the model, which must outlive it.
 */
#pragma once
#include "model/model.h"

enum cell_kind {
	CELL_NULL,
	CELL_NUMBER, /* an id or a code */
	CELL_COUNT,
	CELL_NS,
	CELL_BYTES,
	CELL_REAL,
	CELL_SHARE, /* a real from 0 to 1 */
	CELL_BOOL,
	CELL_TEXT,
	CELL_THREAD,
	CELL_STACK,
	CELL_TABLE,  /* a list of rows */
	CELL_RECORD, /* a table of one row, which stands for that row */
};

struct cell {
	enum cell_kind kind;
	union {
		int64_t number; /* also a thread's or a stack's */
		double real;
		const char *text;
		struct table *table; /* owned by the table that holds the cell */
	};
};

struct column {
	const char *key;   /* in JSON; NULL for the only column of a plain list */
	const char *title; /* for people; NULL leaves the column out of their view */
};

struct table {
	const struct column *columns;
	size_t column_count;
	ARRAY(struct cell) cells; /* row by row */
	struct strings texts;	  /* for texts that the model does not have */
	const char *title;	  /* for people, or NULL */
	size_t rows_left_out;	  /* that would follow, but were not built: nobody would see them */
};

#define CELL(cell_kind, value) ((struct cell){ CELL_##cell_kind, .number = (int64_t)(value) })
#define NULL_CELL ((struct cell){ CELL_NULL })

/* These two are null for 0 and for NULL. */
#define CELL_IF_KNOWN(cell_kind, value) ((value) ? CELL(cell_kind, value) : NULL_CELL)
static inline struct cell text_cell(const char *text)
{
	return text ? (struct cell){ CELL_TEXT, .text = text } : NULL_CELL;
}

static inline struct cell share_cell(uint64_t part, uint64_t whole)
{
	return whole ? (struct cell){ CELL_SHARE, .real = (double)part / (double)whole } :
		       NULL_CELL;
}

/* `columns` must outlive the table. */
struct error *table_new(const struct column *columns, size_t column_count, struct table **out);
#define TABLE_NEW(columns, out) table_new(columns, COUNT_OF(columns), out)

/* Appends a row. The table takes over the tables in its cells, even on failure. */
struct error *table_add_row(struct table *table, const struct cell *cells, size_t count);
#define TABLE_ADD(table, ...)                               \
	({                                                  \
		const struct cell row_[] = { __VA_ARGS__ }; \
		table_add_row(table, row_, COUNT_OF(row_)); \
	})

/* Moves a table into a cell. */
#define TABLE_CELL(variable) ((struct cell){ CELL_TABLE, .table = take_pointer(variable) })
#define RECORD_CELL(variable) ((struct cell){ CELL_RECORD, .table = take_pointer(variable) })

static inline size_t table_rows(const struct table *table)
{
	return table->cells.count / table->column_count;
}

static inline const struct cell *table_row(const struct table *table, size_t row)
{
	return &table->cells.items[row * table->column_count];
}

void table_free(struct table *table);
DEFINE_AUTO(table, table_free)

/* Time by thread and stack. */
struct profile_entry {
	const char
		*label; /* what kind of time it is, to stand inside the innermost frame; or NULL */
	uint32_t thread, stack;
	uint64_t ns;
};

struct profile {
	struct set entries;
};

#define EMPTY_PROFILE ((struct profile){ SET_KEYED(struct profile_entry, ns) })

struct error *profile_add(struct profile *profile, struct profile_entry entry);

/* Largest first. */
void profile_sort(struct profile *profile);

static inline const struct profile_entry *profile_entry(const struct profile *profile, size_t index)
{
	return set_item(&profile->entries, (uint32_t)index + 1);
}

void profile_free(struct profile *profile);
