/* What applications said of themselves: spans, instants, counters and epochs. */
#pragma once
#include "base/array.h"
#include "base/map.h"
#include "base/set.h"

enum mark_kind {
	MARK_SPAN,
	MARK_EPOCH,
	MARK_INSTANT,
	MARK_COUNTER,
};

/* Texts are interned, so labels with the same texts have one number. */
struct span_label {
	const char *scope, *name;
};

/* One event, or a span with its end. Marks are numbered from 1, in the order of `time_ns`. */
struct mark {
	uint64_t time_ns;
	union {
		uint64_t end_ns; /* if it has an `end_thread` */
		int64_t value;	 /* a counter's */
	};
	uint64_t id, request;
	uint32_t thread;
	uint32_t end_thread; /* 0 unless it is a span or an epoch that ended */
	uint32_t label, source;
	uint32_t parent; /* an earlier mark, or 0 */
	uint8_t kind;	 /* enum mark_kind */
	bool is_detached;
};

/* An event of a thread could not happen before another, says the application. */
struct stated_cause {
	uint64_t time_ns; /* of the effect */
	uint64_t id;
	uint32_t effect;
	uint32_t marks_before; /* how many there were when the effect came */
	bool is_end;	       /* the effect is its mark's end */
	uint32_t source;

	/* 0 if the cause is absent, or did not come first. */
	uint32_t cause, cause_thread;
	uint64_t cause_ns;
};

/* From `time_ns` on, the thread's innermost nested span is this one, or none if it is 0. */
struct nesting {
	uint64_t time_ns;
	uint32_t mark;
};

struct thread_spans {
	ARRAY(struct stated_cause) causes;
	ARRAY(struct nesting) nestings;
};

/* Something that `verify` looks for: how often it happened, and where first. */
struct span_fault {
	uint64_t count, time_ns;
	uint32_t thread, mark; /* the mark may be 0 */
};

struct spans {
	ARRAY(struct mark) marks;
	struct set labels;
	ARRAY(bool) is_deterministic; /* of each source; they are numbered from 1 */
	uint64_t events, causes;
	struct span_fault falling_sequence, late_cause, absent_cause, end_without_begin;

	/* While the model is built. */
	struct map label_by_id, source_by_id, sequences, open_spans, open_epochs;
};

static inline struct mark *mark_at(const struct spans *spans, uint32_t number)
{
	return &spans->marks.items[number - 1];
}

static inline uint32_t mark_number(const struct spans *spans, const struct mark *mark)
{
	return (uint32_t)(mark - spans->marks.items) + 1;
}

static inline const struct span_label *label_at(const struct spans *spans, uint32_t label)
{
	return set_item(&spans->labels, label);
}

/* Of a mark that has an `end_thread`. */
static inline uint64_t mark_ns(const struct mark *mark)
{
	return mark->end_ns - mark->time_ns;
}

const char *mark_kind_name(enum mark_kind kind);

void span_fault_add(struct span_fault *fault, uint64_t time_ns, uint32_t thread, uint32_t mark);

void spans_free(struct spans *spans);
