/*
 * How far back to follow the thread that ended a wait. The scheduler does not say why a thread
 * waited, so these are rules of evidence; docs/critical-path.md gives each with its reason.
 */
#pragma once
#include "model/model.h"

struct handoff {
	uint32_t thread; /* to follow: the waker, or the thread that ended the waker's process */
	bool stays;	 /* on the waker for good: what the waiter did meanwhile is off the path */
	uint64_t limit_ns; /* otherwise, the moment at which the path returns to the waiter */
	bool is_exact;	   /* do not go past the limit even to take a whole timer wait */
};

/* For a wait of `waiter` that a recorded thread ended. Looks no further back than `floor_ns`. */
struct handoff handoff_judge(const struct model *model, const struct thread *waiter,
			     const struct wait *wait, uint64_t floor_ns);
