/* Values of perf counters, from a live count, a recording or perf's own output. */
#pragma once
#include "base/array.h"
#include "base/error.h"
#include "base/intern.h"
#include "wire/counters.h"
#include "wire/schema.h"

enum {
	READINGS_MAX = 2000000
};

/* One event on one target over one stretch of time. Any text but `event` may be NULL. */
struct counter_reading {
	const char *target, *event, *unit;
	const char *part;	/* the CPU, core or thread of a row that perf did not sum */
	const char *note;	/* why it has no value, or what the value leaves out */
	const char *track_name; /* of its rate on a timeline; only for a reading from an event */
	enum counter_status status;
	long double value;		/* which holds any 64-bit count exactly */
	double coverage;		/* negative if unknown */
	uint64_t wanted_ns;		/* the weight of the coverage, or 0 */
	uint64_t start_ns, duration_ns; /* from the start of the count; 0 long if unknown */
};

/* A zeroed list is empty. It owns its texts, and equal ones share a pointer. */
struct readings {
	ARRAY(struct counter_reading) list;
	struct strings texts;
	uint64_t dropped; /* past READINGS_MAX */
};

/* Copies the texts. An empty one becomes NULL. */
struct error *readings_add(struct readings *readings, struct counter_reading reading);

struct error *readings_add_event(struct readings *readings, const struct event_perf_count *event,
				 uint64_t origin_ns);

/* Adds one reading for each target and event of a series. */
struct error *readings_sum(const struct readings *series, struct readings *totals);

void readings_free(struct readings *readings);
