/* Estimates a count from descriptors that may each have had a counter for only part of the time. */
#pragma once
#include "collect/counters/events.h"

/* As the kernel gives it. */
struct raw_count {
	uint64_t count, enabled_ns, running_ns;
};

/* One event on one target, over one interval. A zeroed tally is empty. */
struct tally {
	struct raw_count sum;
	long double scaled; /* the sum of the estimates of the descriptors that ran */
	uint64_t scaled_ns; /* the time that those were enabled */
	bool is_unreadable;
};

void tally_add(struct tally *tally, struct raw_count raw);

struct estimate {
	enum counter_status status;
	uint64_t count;
	uint64_t covered_ns, wanted_ns; /* their ratio is the coverage; both 0 for an idle target */
};

/* `tallies` has one for each event. `follows_tasks` is false where descriptors are per CPU. */
struct estimate tally_estimate(const struct event_list *list, const struct tally *tallies,
			       size_t index, bool follows_tasks);
