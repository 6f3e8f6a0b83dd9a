/* The target's live threads: turns their records into events, and notes waits that lack a stack. */
#pragma once
#include "target/spec.h"
#include "target/stacks.h"

struct live_thread {
	uint32_t id;
	pid_t tid;
	struct space *space;
	bool is_listed;	  /* the user named it, or its process */
	bool lacks_stack; /* it is off the CPU, and that wait has no stack yet */
	bool is_queued;	  /* in `stackless` */
	uint64_t left_ns; /* BPF's time for its latest wait, which identifies that wait */
	uint64_t left_event_ns;
};

/* A thread joined the target, or went through an exec. */
struct arrival_notice {
	uint32_t thread, own_tid;
	pid_t pid;
	bool is_attached, is_new_program;
};

struct arrival_watcher {
	struct error *(*notify)(void *context, const struct arrival_notice *notice);
	void *context;
};

struct threads {
	struct arrival_watcher watcher;
	struct event_sink *sink;
	const struct target_spec *spec;
	struct spaces spaces;
	struct stacks stacks;
	struct map by_id;
	ARRAY(uint32_t) stackless;
	size_t listed_alive;
};

/* Handles a record from SOURCE_TARGET. */
struct error *threads_handle(struct threads *threads, const struct record_header *record,
			     uint64_t time_ns);

/* A thread left the CPU at `left_ns` by BPF's record, and `time_ns` by the event. */
struct error *threads_note_left(struct threads *threads, uint32_t id, enum thread_state state,
				uint64_t left_ns, uint64_t time_ns);
void threads_note_ran(struct threads *threads, uint32_t id);

/* Takes the tid of a thread that has been waiting since `before_ns` with no stack, or 0. */
pid_t threads_next_stackless(struct threads *threads, size_t *cursor, uint64_t before_ns);

void threads_free(struct threads *threads);
