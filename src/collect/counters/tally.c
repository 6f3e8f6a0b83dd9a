#include "collect/counters/tally.h"

void tally_add(struct tally *tally, struct raw_count raw)
{
	tally->sum.count += raw.count;
	tally->sum.enabled_ns += raw.enabled_ns;
	tally->sum.running_ns += MIN(raw.running_ns, raw.enabled_ns);
	if (raw.running_ns >= raw.enabled_ns) {
		tally->scaled += raw.count;
		tally->scaled_ns += raw.enabled_ns;
	} else if (raw.running_ns) {
		tally->scaled += (long double)raw.count * raw.enabled_ns / raw.running_ns;
		tally->scaled_ns += raw.enabled_ns;
	}
}

struct estimate tally_estimate(const struct event_list *list, const struct tally *tallies,
			       size_t index, bool follows_tasks)
{
	const struct counter_event *event = &list->events.items[index];
	const struct tally *tally = &tallies[index];
	struct estimate estimate = { COUNTER_OK, 0, tally->sum.running_ns, tally->sum.enabled_ns };
	long double count = tally->scaled;

	if (event->status != COUNTER_OK)
		return (struct estimate){ event->status };
	if (tally->is_unreadable)
		return (struct estimate){ COUNTER_NOT_COUNTED };
	if (event->core_kind && follows_tasks) {
		/*
		 * A task's time on other kinds of core looks like multiplexing, but nothing was
		 * missed then. Only the time that no kind of core counted is made up for.
		 */
		bool is_whole = event->family;
		uint64_t counted_ns = 0;

		for (size_t i = 0; is_whole && i < list->events.count; i++)
			if (list->events.items[i].family == event->family) {
				counted_ns += tallies[i].sum.running_ns;
				is_whole = list->events.items[i].status == COUNTER_OK;
			}
		count = tally->sum.count;
		if (is_whole && counted_ns && estimate.wanted_ns) {
			estimate.covered_ns = MIN(counted_ns, estimate.wanted_ns);
			count = count * estimate.wanted_ns / estimate.covered_ns;
		}
	} else if (tally->scaled_ns) {
		count = count * tally->sum.enabled_ns / tally->scaled_ns;
	}
	if (estimate.wanted_ns && !estimate.covered_ns)
		estimate.status = COUNTER_NOT_COUNTED;
	estimate.count = (uint64_t)MIN(count + 0.5L, (long double)INT64_MAX);
	return estimate;
}
