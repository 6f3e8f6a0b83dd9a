#include "collect/collector.h"

extern const struct collector sched_collector;
extern const struct collector sample_collector;

const struct collector *const collectors[] = {
	&sched_collector,
	&sample_collector,
	NULL,
};
