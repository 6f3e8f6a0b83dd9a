/* Every stay of the target's threads on a CPU, merged in the order of their starts. */
#pragma once
#include "analysis/filter.h"

struct run {
	uint32_t thread, cpu;
	uint64_t from_ns,
		to_ns; /* equal where a thread is first seen, or seen again, off the CPU */
	const struct wait *before; /* NULL for a thread's first run */
	/* What the thread was next: STATE_RUNNING if it goes on as another program. */
	enum thread_state after;
};

struct run_handler {
	struct error *(*handle)(void *context, const struct run *run);
	void *context;
};

/* Where the recording does not name a run's CPU, the thread's last one, or CPU 0, stands for it. */
struct error *runs_in_order(const struct model *model, const struct filter *filter,
			    struct run_handler handler);
