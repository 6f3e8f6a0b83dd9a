/* Single syscalls, in a recording that has them. */
#pragma once
#include "base/array.h"
#include "base/error.h"
#include "wire/schema.h"

/* `from_ns` and `to_ns` bound the part of the call that the recording covers. */
struct call {
	uint64_t from_ns, to_ns;
	int64_t result;
	uint32_t thread; /* that made it: a successful exec returns in its successor */
	uint32_t raw_stack;
	int32_t number;
	uint32_t flags; /* enum call_flag */
};

struct calls {
	ARRAY(struct call) list;
	/* What the recorder kept. */
	uint64_t min_ns, max_ns; /* 0 for no bound */
	const char *names;	 /* between commas; NULL for all */
	bool are_recorded;
};

/* Where a call's time went. The parts add up to it. */
struct call_split {
	uint64_t running_ns, queued_ns, blocked_ns;
	bool has_gap; /* switches are missing, so the parts are unknown */
};

struct model;

/* Takes an event of type syscall_filter, syscall_stack or syscall. */
struct error *calls_add(struct model *model, uint64_t time_ns, const struct event *event);

/* Needs the threads' waits to be closed. */
struct error *calls_finish(struct model *model);

struct call_split call_split(const struct model *model, const struct call *call);

/* Its user stack, or 0. It is never one that was borrowed from another call. */
uint32_t call_stack(const struct model *model, const struct call *call);
