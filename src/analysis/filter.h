/* Which threads and which durations a view takes in. A zeroed filter takes everything. */
#pragma once
#include "model/model.h"

struct filter {
	uint32_t pid, tid;
	uint64_t min_ns, max_ns; /* of one wait, delay or call; 0 for no bound */
	bool has_min;		 /* some views have a default of their own */
	bool no_stacks;		 /* rows that differ only in their stacks become one */
};

static inline bool filter_takes_thread(const struct filter *filter, const struct thread *thread)
{
	return thread->origin != ORIGIN_OUTSIDE && (!filter->pid || thread->pid == filter->pid) &&
	       (!filter->tid || thread->tid == filter->tid);
}

static inline bool filter_takes_ns(const struct filter *filter, uint64_t ns)
{
	return ns >= filter->min_ns && (!filter->max_ns || ns <= filter->max_ns);
}

static inline uint32_t filter_stack(const struct filter *filter, uint32_t stack)
{
	return filter->no_stacks ? 0 : stack;
}

/* Fails if the recording has no thread with the filter's pid and tid. */
struct error *filter_check(const struct filter *filter, const struct model *model);
