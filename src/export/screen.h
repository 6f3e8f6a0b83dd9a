/* Text for people: lines of aligned columns that fit the width, with untrusted names made safe. */
#pragma once
#include "base/array.h"
#include "base/error.h"

enum emphasis {
	PLAIN,
	STRONG,
	FAINT
};

struct grid;

/* Is told each paragraph and grid whole, so that another format can use the same words. */
struct screen_listener {
	void (*paragraph)(void *context, enum emphasis emphasis, const char *text);
	void (*grid)(void *context, const struct grid *grid);
	void *context;
};

struct screen {
	FILE *out;
	size_t width;
	bool has_colour;
	const struct screen_listener *listener; /* or NULL */
};

/* Prints a text through text_print(). */
PRINTF_LIKE(3)
void screen_say(const struct screen *screen, enum emphasis emphasis, const char *format, ...);

/* The same for a paragraph, which is broken at spaces and ended with a newline. */
PRINTF_LIKE(3)
void screen_paragraph(const struct screen *screen, enum emphasis emphasis, const char *format, ...);

enum {
	GRID_COLUMNS_MAX = 16
};

struct grid_cell {
	char *text;
	enum emphasis emphasis;
};

/* Cells are added row by row. A failure to allocate is reported once, by grid_print(). */
struct grid {
	size_t columns;
	bool is_right_aligned[GRID_COLUMNS_MAX];
	ARRAY(struct grid_cell) cells;
	bool lacked_memory;
	const char *name; /* for a listener; or NULL */
};

PRINTF_LIKE(3) void grid_add(struct grid *grid, enum emphasis emphasis, const char *format, ...);

/* Adds to the latest cell. */
PRINTF_LIKE(2) void grid_append(struct grid *grid, const char *format, ...);

/* If the rows are too wide, the widest columns are cut. */
struct error *grid_print(const struct grid *grid, const struct screen *screen, size_t indent);

void grid_free(struct grid *grid);
