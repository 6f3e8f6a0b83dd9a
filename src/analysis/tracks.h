/*
 * The third shape of a result: a timeline. A recording may hold ten million switches, so a view
 * streams its tracks to a sink and nothing holds them. What a callback is given is valid during
 * the call, except texts, which are constants or the model's. Times are the recording's own.
 */
#pragma once
#include "model/model.h"

/* One row of a timeline. It holds either slices or a counter's values. */
struct track {
	const char *name;
	uint32_t thread; /* whose row it is, or 0 for a row that crosses threads */
	bool is_counter;
	bool is_backward; /* its slices come latest first */
};

enum {
	NO_CPU = -1
};

/* A track's slices come in order. They are never empty, and never overlap. */
struct slice {
	uint32_t thread;
	const char *kind; /* a thread's state or a cause's kind: one of a few, to colour by */
	const char *name; /* more exactly, such as the kind of wait; or NULL */
	uint32_t stack;	  /* 0 on a CPU, where only samples have stacks */
	uint64_t from_ns, to_ns;
	int32_t cpu;
};

/* A counter has this value until its next one. */
struct counter_value {
	uint64_t time_ns;
	double value;
};

/* A hand-off, which belongs to the current track. */
struct arrow {
	uint32_t from_thread; /* 0 for a timer or a device; it may be outside the target */
	uint32_t to_thread;
	const char *kind;
	uint32_t stack; /* of `from_thread` */
	uint64_t time_ns;
};

/* Everything after a track belongs to it, up to the next. Any operation may be NULL. */
struct track_sink {
	struct error *(*track)(void *context, const struct track *track);
	struct error *(*slice)(void *context, const struct slice *slice);
	struct error *(*value)(void *context, const struct counter_value *value);
	struct error *(*arrow)(void *context, const struct arrow *arrow);
	void *context;
};

static inline struct error *emit_track(const struct track_sink *sink, struct track track)
{
	return sink->track ? sink->track(sink->context, &track) : NULL;
}

/* Leaves out a slice that is empty. */
static inline struct error *emit_slice(const struct track_sink *sink, struct slice slice)
{
	return sink->slice && slice.from_ns < slice.to_ns ? sink->slice(sink->context, &slice) :
							    NULL;
}

static inline struct error *emit_value(const struct track_sink *sink, struct counter_value value)
{
	return sink->value ? sink->value(sink->context, &value) : NULL;
}

static inline struct error *emit_arrow(const struct track_sink *sink, struct arrow arrow)
{
	return sink->arrow ? sink->arrow(sink->context, &arrow) : NULL;
}
