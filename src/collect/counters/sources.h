/*
 * The places that event names come from. Each resolve_*() takes a normalised name without
 * modifiers, and appends what it means to the list, or nothing if the name is not one of its own.
 * It fails if the name is its own but wrong.
 */
#pragma once
#include "collect/counters/events.h"

#include <glob.h>

/* generic.c: the names that the kernel maps to each CPU's own events. */
bool generic_event_find(const char *name, struct perf_event_attr *attributes);
struct error *resolve_generic(struct event_list *list, const char *name);
struct error *visit_generic(const struct name_visitor *visitor);

/* pmu.c: what sysfs describes. */
struct error *resolve_pmu(struct event_list *list, const char *name);
struct error *visit_pmus(struct event_list *list, const struct name_visitor *visitor);
/* On a hybrid CPU, a core's event becomes one for each kind of core, or only for its own kind. */
struct error *add_for_each_core_kind(struct event_list *list, struct counter_event event);
struct error *add_for_its_core_kind(struct event_list *list, struct counter_event event);

/* tracepoints.c */
struct error *resolve_tracepoint(struct event_list *list, const char *name);
struct error *visit_tracepoints(struct event_list *list, const struct name_visitor *visitor);

/* pfm.c: the names in the CPU makers' manuals. */
struct error *resolve_pfm(struct event_list *list, const char *name);
struct error *visit_pfm(struct event_list *list, const struct name_visitor *visitor);
void pfm_unload(struct pfm *pfm);

/* events.c */
struct error *add_event(struct event_list *list, struct counter_event event);
/* The paths that match, sorted. None if the folder cannot be read. */
PRINTF_LIKE(2) glob_t find_paths(const struct event_list *list, const char *pattern, ...);

struct event_name {
	char text[EVENT_NAME_BYTES];
};

struct event_name normalised(const char *name);
