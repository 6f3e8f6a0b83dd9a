/* Blocked waits, summed by thread, stack, object and waker, with the idle ones told apart. */
#pragma once
#include "analysis/views.h"

struct wait_sum {
	const char *object;
	uint32_t thread, stack;
	uint32_t waker, waker_stack;
	uint32_t kind, source; /* enum wait_kind, enum wake_source */

	uint64_t count, ns, max_ns, delay_ns, inferred_ns;
	bool is_idle;
};

#define EMPTY_WAIT_SUMS SET_KEYED(struct wait_sum, count)

/* A wait lasts until its thread runs again, as the thread itself would measure it. */
static inline uint64_t wait_ns(const struct wait *wait)
{
	return wait->ran_ns - wait->left_ns;
}

static inline bool filter_takes_wait(const struct filter *filter, const struct model *model,
				     const struct wait *wait)
{
	return state_is_blocked(departure_of(model, wait)->state) &&
	       filter_takes_ns(filter, wait_ns(wait));
}

/* Largest first, with the idle ones last. */
struct error *sum_waits(const struct model *model, const struct filter *filter, struct set *sums);

/* "timer", "network" and so on; NULL if no wake-up was seen. */
const char *wake_source_name(enum wake_source source);
