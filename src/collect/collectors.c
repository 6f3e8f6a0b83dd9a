#include "collect/collector.h"

#include "base/text.h"

extern const struct collector sched_collector;
extern const struct collector sample_collector;
extern const struct collector spans_collector;
extern const struct collector functions_collector;
extern const struct collector syscalls_collector;
extern const struct collector counters_collector;

const struct collector *const collectors[] = {
	&sched_collector,
	&sample_collector,
	&syscalls_collector,
	&spans_collector,
	&functions_collector,
	&counters_collector,
	NULL,
};

static uint32_t bit_of(const char *name)
{
	for (size_t i = 0; collectors[i]; i++)
		if (text_equal(collectors[i]->name, name))
			return 1U << i;
	return 0;
}

void collect_request(struct collect_options *options, const char *name)
{
	options->requested |= bit_of(name);
}

bool collect_is_requested(const struct collect_options *options, const char *name)
{
	return options->requested & bit_of(name);
}
