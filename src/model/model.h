/*
 * What happened, as threads and their waits. It is built from events one at a time, and owns
 * everything that it points to. A thread ran whenever it was not in one of its waits.
 */
#pragma once
#include "model/calls.h"
#include "model/definitions.h"
#include "model/objects.h"
#include "model/python.h"
#include "model/readings.h"
#include "model/spans.h"
#include "model/wait_kind.h"

enum {
	CPUS_MAX = 8192
};

/* The end of a wait that is still open while the model is being built. */
#define STILL_WAITING UINT64_MAX

/* Why a thread left the CPU. Waits that are alike share one, which keeps each wait at 32 bytes. */
struct departure {
	uint64_t arg0;
	uint32_t arg1, syscall;
	uint32_t thread, site;
	uint32_t raw_object;
	uint32_t owner_tid; /* of a futex; nonsense unless it is a mutex of glibc's, or has priority
			       inheritance */
	uint32_t raw_stack;
	enum thread_state state; /* STATE_UNKNOWN for a gap in the recording */

	uint32_t stack;
	bool is_inferred; /* the stack is borrowed from other waits at the same site */
	enum wait_kind kind;
	uint32_t object; /* what it waited on, or 0 */
	uint32_t owner;	 /* the thread that a mutex's own memory named as its holder, or 0 */
};

/* How it got the CPU back. */
struct arrival {
	uint64_t requeued_to; /* the futex that it was woken from, if that is not the one it waited
				 on */
	uint32_t waker;
	uint32_t raw_stack; /* the waker's */
	uint16_t cpu;
	uint8_t source; /* enum wake_source */
	bool waker_is_exiting;
	uint32_t padding;
};

/* Blocked from `left_ns` to `woken_ns`, then runnable until `ran_ns`. Either part may be empty. */
struct wait {
	uint64_t left_ns, woken_ns, ran_ns;
	uint32_t departure;
	uint32_t arrival; /* 0 if the recording ended first */
};

struct sample {
	uint64_t time_ns;
	uint32_t raw_stack, cpu;
};

struct migration {
	uint64_t time_ns;
	uint32_t from_cpu;
};

/* Within the runnable part of a wait. */
struct throttle {
	uint64_t from_ns, to_ns;
	uint32_t raw_cgroup;
};

/* The kernel's priority, 120 for nice 0, as of a moment at which the thread left a CPU. */
struct priority {
	uint64_t time_ns;
	int32_t value;
};

/*
 * Threads are numbered from 1. An exec ends a thread and begins another that it "creates", so that
 * each has one program and one command.
 */
struct thread {
	uint32_t pid, tid; /* 0 if the recorder could not see them */
	const char *name;
	const char *program; /* the name of its process */
	const char *command; /* NULL if unknown */
	uint64_t started_ns;
	uint64_t first_ns, last_ns; /* the time that the recording covers it */
	uint32_t creator;
	uint32_t process;   /* the number of its address space's first thread */
	uint32_t ender;	    /* in that first thread: the one that ended the process, or 0 */
	uint32_t successor; /* what it became by exec */
	enum thread_origin origin;
	bool began_by_exec;
	bool has_ended; /* it died, ran another program, or left the target */
	bool is_dead, ends_process;
	uint64_t exit_ns; /* when it began to exit, or 0 */
	uint32_t exit_status;
	ARRAY(struct wait) waits;
	ARRAY(struct sample) samples;
	ARRAY(struct migration) migrations;
	ARRAY(struct throttle) throttles;
	ARRAY(struct priority) priorities; /* each differs from the one before */
	uint32_t first_cpu;		   /* 1 + the CPU that it was on at `first_ns`, or 0 */
	uint32_t pending_waker_stack;
	struct thread_spans spans;
	uint32_t pending_call_stack;
	bool has_unfinished_call;
};

/* Who had a CPU up to a moment. The list has no holes while a target thread waits for that CPU. */
struct __attribute__((packed, aligned(4))) tenure {
	uint64_t until_ns;
	uint32_t thread; /* 0 if it was idle */
};

struct cpu_history {
	ARRAY(struct tenure) tenures;
};

struct property {
	const char *key, *value;
};

struct quality {
	uint64_t events, events_lost;
	uint64_t losses[LOSS_KINDS];
	uint64_t stacks, stacks_complete, stacks_inferred;
	uint64_t switches;
	uint64_t kernel_gaps; /* switches that the kernel did not report */
	uint64_t long_waits_without_stack;
	bool cut_short;
	const char *damage; /* or NULL */
};

struct model {
	enum target_kind target;
	const char *description;
	uint32_t command_pid;
	uint32_t command_thread; /* the first thread of a command that wallpath started */
	uint64_t sample_period_ns, realtime_ns;
	uint64_t start_ns, end_ns;
	enum stop_reason stop_reason; /* 0 if the recording does not say */
	ARRAY(struct property) properties;
	ARRAY(struct thread) threads;
	ARRAY(struct cpu_history) cpus;
	struct set departures, arrivals;
	struct readings readings;
	struct stack_table stacks;
	struct definitions definitions;
	struct objects objects;
	struct spans spans;
	struct calls calls;
	struct gils gils;
	struct quality quality;

	/* Of the file, if it came from one. */
	uint32_t format_version;
	uint64_t size_bytes, chunks, unknown_events;

	struct map thread_by_id, process_by_pid;
	uint64_t latest_ns;
	uint64_t last_loss_ns; /* of events, or 0 */
	bool command_has_begun;
};

struct error *model_new(struct model **out);

/* Events must come in time order. */
struct error *model_add(struct model *model, const struct event *event);

/* Names the stacks and closes what is open. The model is then ready for analysis. */
struct error *model_finish(struct model *model);

/* Builds and finishes the model of a recording. If `fd` is not -1, `path` is only its name. */
struct error *model_load(const char *path, int fd, struct model **out);

void model_free(struct model *model);
DEFINE_AUTO(model, model_free)

/* The value of a property, or NULL. */
const char *model_property(const struct model *model, const char *key);

static inline struct thread *model_thread(const struct model *model, uint32_t number)
{
	return &model->threads.items[number - 1];
}

static inline uint32_t thread_number(const struct model *model, const struct thread *thread)
{
	return (uint32_t)(thread - model->threads.items) + 1;
}

static inline bool thread_is_recorded(const struct model *model, uint32_t number)
{
	return number && model_thread(model, number)->origin != ORIGIN_OUTSIDE;
}

static inline const struct departure *departure_of(const struct model *model,
						   const struct wait *wait)
{
	return set_item(&model->departures, wait->departure);
}

static inline const struct arrival *arrival_of(const struct model *model, const struct wait *wait)
{
	static const struct arrival none = { 0 };

	return wait->arrival ? set_item(&model->arrivals, wait->arrival) : &none;
}

static inline bool state_is_blocked(enum thread_state state)
{
	return state > STATE_RUNNABLE;
}

static inline uint32_t model_stack(const struct model *model, uint32_t raw_stack)
{
	return definitions_named(&model->definitions, raw_stack);
}

/* The CPU that the thread left. False if the recording does not say. */
bool wait_left_cpu(const struct model *model, const struct wait *wait, uint32_t *cpu);

/* The thread as it was before any exec. */
uint32_t thread_first_life(const struct model *model, uint32_t number);

/*
 * The thread whose exit ended this one's process: the one that called exit_group or took the fatal
 * signal, or the main one if the signal came from outside. Otherwise the thread itself.
 */
uint32_t thread_that_ended(const struct model *model, uint32_t number);

/* The pid of the process that forked this thread's, or 0. */
uint32_t thread_parent_pid(const struct model *model, uint32_t number);
