/* Who had the CPU while a thread waited for it. */
#pragma once
#include "model/model.h"

struct turn {
	uint32_t thread; /* 0 while the CPU was idle, or still leaving idle */
	uint32_t cpu;
	uint32_t raw_cgroup; /* not 0 while its quota, and no thread, was in the way */
	uint64_t from_ns, to_ns;
};

struct turn_handler {
	struct error *(*handle)(void *context, const struct turn *turn);
	void *context;
};

/* The thread's latest throttle that began before a moment, if it ended after `floor_ns`; or NULL.
 */
const struct throttle *throttle_before(const struct thread *thread, uint64_t time_ns,
				       uint64_t floor_ns);

/* Yields the turns between two moments of a wait's runnable part, in order, where they are known.
 */
struct error *turns_ahead(const struct model *model, const struct wait *wait, uint64_t from_ns,
			  uint64_t to_ns, struct turn_handler handler);
