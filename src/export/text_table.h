/* Tables as text for people. `model` may be NULL if no cell needs it. */
#pragma once
#include "analysis/result.h"
#include "export/screen.h"

/* Shows at most `most_rows`, and says how many it left out. */
struct error *text_write_table(const struct screen *screen, const struct model *model,
			       const struct table *table, size_t most_rows);

/* A table of one row, with a line for each column that has a value. */
struct error *text_write_record(const struct screen *screen, const struct model *model,
				const struct table *record);

/* The sentences that end every report: how much was lost, cut or inferred. `more` may be NULL. */
void text_write_quality(const struct screen *screen, const struct model *model, const char *more);

/* Appends "inner ← outer ← outer" to a grid's latest cell. */
void grid_append_frames(struct grid *grid, const struct frame *const frames[TELLING_FRAMES]);
