/* The critical path, summed into causes. An explanation borrows from its model. */
#pragma once
#include "analysis/path.h"
#include "analysis/result.h"

struct cause {
	enum cause_kind kind;
	uint32_t thread, stack, via;
	/* These describe the thread's own wait, for a cause that is one. */
	uint32_t waker; /* outside the target */
	uint8_t is_blocked, wait, source, never_ended;
	const char *object; /* or the cgroup that throttled */

	uint64_t ns, inferred_ns, count;
	uint32_t number; /* as `struct blame` knows it */
};

/* Time that a run-queue cause spent behind a thread, or behind none if that is 0. */
struct blame {
	uint32_t cause, thread;
	uint64_t ns;
};

struct explanation {
	const struct model *model;
	struct subject subject;
	uint64_t wall_ns;
	struct set causes; /* largest first */
	struct set hops;
	struct set blames; /* by cause, then largest first */
};

struct error *explain(const struct model *model, const struct subject_options *options,
		      struct explanation *out);

/* Sums the paths of one or more spans. */
struct error *explain_spans(const struct model *model, const struct timed_span *spans, size_t count,
			    struct explanation *out);

static inline const struct cause *cause_at(const struct explanation *explanation, size_t index)
{
	return set_item(&explanation->causes, (uint32_t)index + 1);
}

/* Who was ahead of a run-queue cause. */
const struct blame *cause_blames(const struct explanation *explanation, const struct cause *cause,
				 size_t *count);

/* A row for each cause, with its chain. */
struct error *causes_table(const struct explanation *explanation, struct table **out);

struct error *causes_profile(const struct explanation *explanation, struct profile *profile);

void explanation_free(struct explanation *explanation);
