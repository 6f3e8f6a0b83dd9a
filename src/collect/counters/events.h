/* Turns a list of events, as perf spells them, into what perf_event_open takes. */
#pragma once
#include "base/array.h"
#include "base/error.h"
#include "base/intern.h"
#include "wire/counters.h"

#include <linux/perf_event.h>

#define DEFAULT_COUNTERS                                                                       \
	"task-clock,context-switches,cpu-migrations,page-faults,cycles,instructions,branches," \
	"branch-misses"

enum {
	COUNTER_EVENTS_MAX = 1024,
	EVENT_NAME_BYTES = 512
};

struct counter_event {
	const char *name; /* as results spell it */
	struct perf_event_attr attributes;
	const char *unit, *scale; /* or NULL */
	const char *cpus;      /* a list such as "0-3,8" of the only CPUs that have it, or NULL */
	const char *core_kind; /* on a hybrid CPU, the PMU of the cores that it counts on */
	bool is_machine_wide;  /* it belongs to a socket or a device, not to a task */
	bool has_levels;       /* the user chose between user, kernel and hypervisor */
	uint32_t group;	       /* 0 for none */
	uint32_t family;       /* shared by one event's forms for every kind of core; or 0 */

	enum counter_status status; /* COUNTER_OK unless it cannot be counted */
	bool is_unknown;
	const char *note; /* why not, or what its counts leave out; or NULL */
};

/* A zeroed list is empty, and describes this machine. It owns its events' texts. */
struct event_list {
	ARRAY(struct counter_event) events;
	const char *root; /* of another tree that holds sys/, or NULL */
	struct strings texts;
	uint32_t last_id; /* of groups and families */
	struct pfm *pfm;  /* loaded when a name needs it */
};

/* Fails only for bad syntax. A name that means nothing here yields an event that `is_unknown`. */
struct error *event_list_add(struct event_list *list, const char *text);

/* Fails for the first event that `is_unknown`. */
struct error *event_list_check_names(const struct event_list *list);

/* Told of one name. `kind` is software, hardware, cache, pmu, tracepoint or libpfm. */
struct name_visitor {
	struct error *(*visit)(void *context, const char *kind, const char *name);
	void *context;
};

/* Visits every name that is known here. `*missing` says what could not be listed, or is NULL. */
struct error *event_names_visit(struct event_list *list, const struct name_visitor *visitor,
				const char **missing);

void event_list_free(struct event_list *list);
