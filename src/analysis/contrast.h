/* What the slow spans do that the typical ones do not. A contrast borrows from its model. */
#pragma once
#include "analysis/causes.h"
#include "analysis/span_choice.h"

enum side {
	SIDE_SLOW,
	SIDE_TYPICAL,
	CONTRAST_SIDES
};

/* Causes that read alike. */
struct difference {
	const char *function, *caller, *program;
	const char *object; /* the lock that the path came through, if any */
	enum cause_kind kind;
	uint16_t lock;	    /* the enum wait_kind of that lock, or 0 */
	uint16_t is_behind; /* the time is another thread's, or another job's */

	uint64_t ns[CONTRAST_SIDES]; /* the mean for each span */
	uint32_t thread, stack;
	uint32_t order;
};

/* Time on the path inside one of the application's spans, and in none within it. */
struct inner_span {
	uint64_t label;

	uint64_t ns[CONTRAST_SIDES];
};

struct contrast {
	const struct model *model;
	struct span_choice choice;
	uint64_t mean_ns[CONTRAST_SIDES];
	/* With no typical spans, their side is 0. The largest excess comes first. */
	struct set differences, inner_spans;
};

static inline int64_t excess_ns(const uint64_t ns[CONTRAST_SIDES])
{
	return (int64_t)(ns[SIDE_SLOW] - ns[SIDE_TYPICAL]);
}

/* `slow` is what explain() gave for the same options. */
struct error *contrast_spans(const struct explanation *slow, const struct subject_options *options,
			     struct contrast *out);

/* The spans that were explained, a row for each. */
struct error *slow_spans_table(const struct contrast *contrast, struct table **out);

/* One row, or NULL if there was nothing to compare with. */
struct error *contrast_record(const struct contrast *contrast, struct table **out);

void contrast_free(struct contrast *contrast);
