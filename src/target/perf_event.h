/* One perf event on every online CPU. */
#pragma once
#include "base/array.h"
#include "base/error.h"

#include <linux/perf_event.h>

struct perf_events {
	ARRAY(int) fds;
};

/* `purpose` completes "cannot open a perf event to ...". */
struct error *perf_events_open(struct perf_events *events, const struct perf_event_attr *attributes,
			       const char *purpose);

void perf_events_close(struct perf_events *events);
