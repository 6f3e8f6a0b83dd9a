/*
 * An explanation cut down to one screen: causes grouped by program and function, so that five
 * hundred compilers read as one. A story borrows from its explanation.
 */
#pragma once
#include "analysis/cast.h"
#include "analysis/causes.h"

enum {
	STORY_ROWS_MAX = 10
};

struct story_link {
	struct cast cast;
	enum wait_kind wait;
	const char *object; /* if all of its waits were on one */
	uint32_t stack;
};

struct story_row {
	const struct cause *largest;
	struct cast cast;
	uint64_t ns, inferred_ns, count;
	const char *object; /* if all of its causes have the same */
	/* Innermost first, as far as all of its causes agree. */
	const struct frame *frames[TELLING_FRAMES];
	uint32_t functions; /* not 0 for a row that sums so many functions too small to list */
	struct cast ahead;  /* for a run queue; no thread if mostly none was */
	uint8_t mark;	    /* as `marks` knows it */
};

struct story {
	const struct explanation *explanation;
	ARRAY(struct story_link) chain; /* the waits that lead to the most time */
	struct story_row chain_end;
	ARRAY(struct story_row) rows;
	uint8_t *marks; /* for each cause, its row's; or 0 */
	uint64_t unlisted_ns, unknown_ns;
	const struct cause *polling; /* many short timer waits with one stack, or NULL */
};

struct error *story_tell(const struct explanation *explanation, struct story *story);

/* The number, from 1, of the row that holds a cause of the explanation; 0 if it is not listed. */
uint32_t story_row_of(const struct story *story, size_t cause_index);

void story_free(struct story *story);
