/* What `why` explains: a thread over a range of time, or spans. */
#pragma once
#include "model/model.h"

struct subject_options {
	uint32_t tid;	  /* 0 to let wallpath choose */
	uint64_t from_ns; /* from the start of the recording */
	uint64_t to_ns;	  /* 0 for its end */
	/* Any of these makes spans the subject, and the others then narrow them. */
	const char *span;
	uint64_t request;
	uint32_t slowest;
};

enum subject_kind {
	SUBJECT_COMMAND,
	SUBJECT_THREAD,
	SUBJECT_BUSIEST_THREAD,
	SUBJECT_SPANS, /* the thread and the range are those of the slowest, at its end */
};

struct busy_thread {
	uint32_t thread;
	uint64_t busy_ns;
};

struct span_subject {
	const char *name;
	uint64_t request;    /* that the user chose, or 0 */
	size_t count, total; /* the slowest so many, of so many */
	uint32_t first_thread;
	bool is_nested; /* it is that thread's work from begin to end */
};

struct subject {
	enum subject_kind kind;
	uint32_t thread;
	uint64_t from_ns, to_ns;
	/* A command's last thread to die, which frees its memory from `exit_ns` on; or 0. */
	uint32_t last_thread;
	uint64_t exit_ns;
	bool is_unfinished; /* a command that was still running when the recording ended */
	bool is_part;	    /* the user chose a range */
	struct busy_thread others[4];
	size_t other_count; /* in all, of which the busiest are listed */
	struct span_subject spans;
};

/* The moment that --from and --to count from. */
uint64_t recording_origin_ns(const struct model *model);

struct error *subject_choose(const struct model *model, const struct subject_options *options,
			     struct subject *out);
