/*
 * What changed on the critical path between two recordings. Causes are matched by program, kind
 * and function, which outlast a rebuild and new pids. A diff borrows from its two explanations.
 */
#pragma once
#include "analysis/call_tree.h"
#include "analysis/causes.h"

enum diff_side {
	BEFORE,
	AFTER,
	SIDES
};

struct change {
	const char *program;
	const char *function; /* NULL for time with no stack, and for waiting for a CPU */
	uint64_t kind;	      /* enum cause_kind */

	uint64_t ns[SIDES];
};

struct diff {
	const struct explanation *sides[SIDES];
	struct set changes; /* the largest change first, whether up or down */
	struct strings texts;
	/* The commands' programs, if they have different names and were taken for one; or NULL. */
	const char *renamed[SIDES];
	struct map rebuilt;  /* by name, the modules whose addresses cannot be compared */
	const char *blurred; /* one of those whose unnamed functions were merged, or NULL */
};

struct error *diff_compare(const struct explanation *before, const struct explanation *after,
			   struct diff *diff);

static inline const struct change *change_at(const struct diff *diff, size_t index)
{
	return set_item(&diff->changes, (uint32_t)index + 1);
}

static inline int64_t growth_ns(const uint64_t ns[SIDES])
{
	return (int64_t)(ns[AFTER] - ns[BEFORE]);
}

/* The status, as from wait(2), with which one command failed while the other did not so; or 0. */
uint32_t diff_own_failure(const struct diff *diff, enum diff_side side);

/* A row for each change. */
struct error *diff_table(const struct diff *diff, struct table **out);

/* The quality of the two recordings together: counts are summed. */
struct error *diff_quality_record(const struct diff *diff, struct table **out);

/* The stacks of both paths, under the names that causes are matched by. */
struct error *diff_call_tree(struct diff *diff, struct call_tree *tree);

void diff_free(struct diff *diff);
