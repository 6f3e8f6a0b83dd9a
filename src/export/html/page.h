/*
 * A page's data, as JSON that page/types.d.ts describes. Names and stacks are written once and
 * referred to by number. Every part has a budget, and together they stay under 10 MB.
 */
#pragma once
#include "analysis/call_tree.h"
#include "export/screen.h"

enum page_budget {
	TEXTS_BYTES = 1400000,
	SHORT_TEXTS_BYTES = 400000, /* after the first is spent */
	STACKS_BYTES = 800000,
	SHORT_STACKS_BYTES = 300000,
	TABLES_BYTES = 1500000,
	VIEW_CALLS = 18000, /* in the flame graphs of all views */
	CAUSE_CALLS = 600,  /* in that of one cause */
	TEXT_COLUMNS = 400,
	SHORT_TEXT_COLUMNS = 32,
	STACK_FRAMES = 64,
	TABLE_ROWS = 1000,
	NESTED_ROWS = 12,
};

/* A stream into memory. */
struct buffer {
	FILE *out;
	char *bytes;
	size_t size;
};

/* The items of a JSON array, numbered from 1. */
struct pool {
	struct buffer buffer;
	struct map numbers;
	uint32_t count, shortened;
};

struct page {
	const struct model *model; /* NULL if no cell needs it */
	FILE *out;		   /* for the members of the data, each after a comma */
	struct buffer data, plain;
	struct pool texts, frames, stacks;
	struct strings interned;
	struct screen_listener listener;
	bool has_blocks;
	bool lacked_memory; /* reported by page_finish() */
};

/* The page must not move afterwards. */
struct error *page_open(struct page *page, const struct model *model);
struct error *page_finish(struct page *page, FILE *out);
void page_free(struct page *page);

/* Writes a text in place, or null. Controls and bytes that are not UTF-8 are spelled out. */
void page_write_text(struct page *page, const char *text, size_t most_columns);

/* These return 0 for none. */
uint32_t page_text(struct page *page, const char *text);
uint32_t page_stack(struct page *page, uint32_t stack);

/* What is said on the screen until page_end_answer() becomes the member "answer". */
struct screen page_begin_answer(struct page *page);
void page_end_answer(struct page *page);

/* Keeps the first rows, as far as they fit in about `most_bytes`. */
void page_write_table(struct page *page, const struct table *table, size_t most_bytes);

/* Keeps the `most_calls` widest calls, and sums the others under their callers. */
struct error *page_write_flame(struct page *page, const struct call_tree *tree, size_t most_calls);
