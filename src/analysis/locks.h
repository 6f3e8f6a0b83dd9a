/* Contention: who waited for each lock, and what its holders were doing meanwhile. */
#pragma once
#include "analysis/histogram.h"
#include "analysis/views.h"

/* The waits of one thread, at one stack, for one lock. */
struct lock_sum {
	uint32_t lock; /* an object; 0 for a wait on several futexes that none of them ended */
	uint32_t thread, stack;
	uint32_t kind; /* enum wait_kind */

	uint64_t count, ns, min_ns, max_ns, max_at_ns, last_ns, timeouts, delay_ns;
	bool is_idle;
	uint64_t requeued_to; /* the address that its latest moved wait was woken from */
	struct histogram histogram;
	uint32_t number; /* as `struct holding` knows it */
};

enum holder_state {
	HOLDER_RUNNING,
	HOLDER_RELEASING, /* running, too briefly for a sample; the stack is where it let go */
	HOLDER_RUNNABLE,
	HOLDER_BLOCKED,
	HOLDER_NEXT, /* woken to take the lock, which others may take and drop unseen meanwhile */
	HOLDER_UNRECORDED,
};

/* Time that a sum's waits spent behind a holder that was doing one thing. */
struct holding {
	const char *object; /* that a blocked holder waited on */
	uint32_t sum, thread, stack;
	uint16_t state, wait; /* enum holder_state, enum wait_kind */

	uint64_t ns;
};

struct crowd {
	uint32_t waiters; /* at the end */
	uint32_t max_waiters;
};

struct contention {
	struct set sums;      /* largest first, with the idle ones last */
	struct set holdings;  /* by sum, then largest first */
	struct crowd *crowds; /* by lock */
};

struct error *contention_find(const struct model *model, const struct view_options *options,
			      struct contention *out);

/* The holdings of a sum. */
const struct holding *contention_holdings(const struct contention *contention,
					  const struct lock_sum *waits, size_t *count);

void contention_free(struct contention *contention);
