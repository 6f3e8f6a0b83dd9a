/*
 * Perfetto builds its threads' states from ftrace events. On each CPU, a switch must start from the
 * task that the one before it went to, and a waking counts only for a thread that is blocked.
 */
#include "analysis/ahead.h"
#include "analysis/runs.h"
#include "export/perfetto_trace.h"

#include <sched.h>

/* clang-format off */
enum {
	BUNDLE_CPU = 1, BUNDLE_EVENT = 2,
	FTRACE_TIME = 1, FTRACE_TID = 2, FTRACE_SWITCH = 4, FTRACE_FLAGS = 5, FTRACE_WAKING = 20,
	FTRACE_NEW_TASK = 235, FLAG_HARD_INTERRUPT = 0x08,
	SWITCH_PREV_NAME = 1, SWITCH_PREV_TID = 2, SWITCH_PREV_STATE = 4, SWITCH_NEXT_NAME = 5,
	SWITCH_NEXT_TID = 6,
	WAKING_NAME = 1, WAKING_TID = 2, WAKING_CPU = 5,
	NEW_TASK_TID = 1, NEW_TASK_NAME = 2, NEW_TASK_FLAGS = 3,
};
/* clang-format on */

enum {
	PERFETTO_CPUS_MAX = 1024,
	BUNDLE_BYTES = 1 << 15
};

/* ftrace has no state for "unknown". "Parked" stands for it, since no user thread ever is. */
static const uint8_t ftrace_states[] = {
	[STATE_UNKNOWN] = 0x40,		[STATE_SLEEPING] = 0x01, [STATE_IO_WAIT] = 0x02,
	[STATE_UNINTERRUPTIBLE] = 0x02, [STATE_STOPPED] = 0x04,	 [STATE_DEAD] = 0x10,
};

struct cpu {
	struct protobuf bundle;
	struct run last; /* its end is not written yet; no thread at first */
};

struct schedule {
	struct trace *trace;
	struct cpu *cpus;
	uint32_t cpu; /* of the run in hand */
};

static struct error *write_bundle(struct schedule *schedule, uint32_t cpu)
{
	struct protobuf *bundle = &schedule->cpus[cpu].bundle;

	protobuf_number(bundle, BUNDLE_CPU, cpu);
	TRY_ALLOC(!bundle->lacked_memory);
	packet_begin(schedule->trace, 0);
	protobuf_bytes(&schedule->trace->buffer, PACKET_FTRACE, bundle->bytes.items,
		       bundle->bytes.count);
	bundle->bytes.count = 0;
	return packet_end(schedule->trace);
}

/* The idle task stands for none, and for a task that has no tid here. */
static const struct thread *task(const struct schedule *schedule, uint32_t number)
{
	static const struct thread idle = { .name = "swapper" };
	const struct thread *thread = number ? model_thread(schedule->trace->model, number) : &idle;

	return thread->tid ? thread : &idle;
}

static size_t begin_event(struct protobuf *bundle, uint64_t time_ns, const struct thread *current)
{
	size_t event = protobuf_begin(bundle, BUNDLE_EVENT);

	protobuf_number(bundle, FTRACE_TIME, time_ns);
	protobuf_number(bundle, FTRACE_TID, current->tid);
	return event;
}

static void add_switch(struct schedule *schedule, uint64_t time_ns, uint32_t from,
		       enum thread_state state, uint32_t to)
{
	struct protobuf *bundle = &schedule->cpus[schedule->cpu].bundle;
	const struct thread *prev = task(schedule, from), *next = task(schedule, to);
	size_t event = begin_event(bundle, time_ns, prev);
	size_t body = protobuf_begin(bundle, FTRACE_SWITCH);

	protobuf_text(bundle, SWITCH_PREV_NAME, prev->name);
	protobuf_number(bundle, SWITCH_PREV_TID, prev->tid);
	protobuf_number(bundle, SWITCH_PREV_STATE, ftrace_states[state]);
	protobuf_text(bundle, SWITCH_NEXT_NAME, next->name);
	protobuf_number(bundle, SWITCH_NEXT_TID, next->tid);
	protobuf_end(bundle, body);
	protobuf_end(bundle, event);
}

static void add_waking(struct schedule *schedule, const struct run *run)
{
	const struct arrival *arrival = arrival_of(schedule->trace->model, run->before);
	const struct wait *wait = run->before;
	struct protobuf *bundle = &schedule->cpus[schedule->cpu].bundle;
	bool is_by_task = arrival->source == WAKE_TASK;
	/* Events of one moment on two CPUs have no order, and this must follow the switch. */
	uint64_t time_ns = MIN(MAX(wait->woken_ns, wait->left_ns + 1), wait->ran_ns);
	size_t event =
		begin_event(bundle, time_ns, task(schedule, is_by_task ? arrival->waker : 0));

	if (!is_by_task && arrival->source != WAKE_NONE)
		protobuf_number(bundle, FTRACE_FLAGS, FLAG_HARD_INTERRUPT);

	size_t body = protobuf_begin(bundle, FTRACE_WAKING);

	protobuf_text(bundle, WAKING_NAME, task(schedule, run->thread)->name);
	protobuf_number(bundle, WAKING_TID, task(schedule, run->thread)->tid);
	protobuf_number(bundle, WAKING_CPU, run->cpu);
	protobuf_end(bundle, body);
	protobuf_end(bundle, event);
}

static void add_birth(struct schedule *schedule, const struct thread *thread)
{
	struct protobuf *bundle = &schedule->cpus[schedule->cpu].bundle;
	const struct thread *creator = task(schedule, thread->creator);
	size_t event = begin_event(bundle, thread->first_ns, creator);
	size_t body = protobuf_begin(bundle, FTRACE_NEW_TASK);

	protobuf_number(bundle, NEW_TASK_TID, thread->tid);
	protobuf_text(bundle, NEW_TASK_NAME, thread->name);
	protobuf_number(bundle, NEW_TASK_FLAGS, creator->pid == thread->pid ? CLONE_THREAD : 0);
	protobuf_end(bundle, body);
	protobuf_end(bundle, event);
}

static void add_run(struct schedule *schedule, const struct run *run)
{
	struct run *last = &schedule->cpus[schedule->cpu].last;

	if (last->after == STATE_RUNNING && last->to_ns == run->from_ns) {
		/* An exec is no switch, unless it changes the tid. */
		if (task(schedule, last->thread)->tid != task(schedule, run->thread)->tid)
			add_switch(schedule, run->from_ns, last->thread, STATE_DEAD, run->thread);
	} else if (!last->thread || last->to_ns < run->from_ns) {
		if (last->thread)
			add_switch(schedule, last->to_ns, last->thread, last->after, 0);
		add_switch(schedule, run->from_ns, 0, STATE_RUNNABLE, run->thread);
	} else if (run->from_ns == run->to_ns && run->to_ns < last->to_ns) {
		/* It only tells a thread's state, and takes no time from the one that is running.
		 */
		add_switch(schedule, run->from_ns, last->thread, STATE_RUNNABLE, run->thread);
		add_switch(schedule, run->from_ns, run->thread, run->after, last->thread);
		return;
	} else {
		add_switch(schedule, run->from_ns, last->thread, last->after, run->thread);
	}
	*last = *run;
}

static struct error *on_turn(void *context, const struct turn *turn)
{
	struct schedule *schedule = context;
	uint64_t from_ns = MAX(turn->from_ns, schedule->cpus[schedule->cpu].last.to_ns);

	/* The threads that the trace takes have runs of their own. */
	if (turn->cpu == schedule->cpu && from_ns < turn->to_ns &&
	    task(schedule, turn->thread)->tid &&
	    !trace_takes_thread(schedule->trace, task(schedule, turn->thread)))
		add_run(schedule, &(struct run){ turn->thread, turn->cpu, from_ns, turn->to_ns,
						 .after = STATE_UNKNOWN });
	return NULL;
}

static struct error *on_run(void *context, const struct run *run)
{
	struct schedule *schedule = context;
	const struct model *model = schedule->trace->model;
	const struct thread *thread = model_thread(model, run->thread);
	const struct wait *wait = run->before;
	bool is_born = !wait && thread->origin == ORIGIN_CREATED && !thread->began_by_exec;

	if (run->cpu >= PERFETTO_CPUS_MAX)
		return error_hint(
			error_new("a thread ran on CPU %u, and Perfetto reads only %d CPUs",
				  run->cpu, PERFETTO_CPUS_MAX),
			"try: --format sqlite");
	if (!thread->tid)
		return NULL;
	schedule->cpu = run->cpu;
	progress_step(schedule->trace->request->progress);
	if (is_born)
		add_birth(schedule, thread);
	if (wait) {
		TRY(turns_ahead(model, wait,
				MAX(wait->woken_ns, schedule->cpus[run->cpu].last.to_ns),
				wait->ran_ns, (struct turn_handler){ on_turn, schedule }));
		if (wait->arrival && wait->left_ns < wait->ran_ns &&
		    state_is_blocked(departure_of(model, wait)->state))
			add_waking(schedule, run);
	}
	/* Its birth has made it runnable already. */
	if (!is_born || run->from_ns < run->to_ns || run->after != STATE_RUNNABLE)
		add_run(schedule, run);
	return schedule->cpus[run->cpu].bundle.bytes.count < BUNDLE_BYTES ?
		       NULL :
		       write_bundle(schedule, run->cpu);
}

static void schedule_free(struct schedule *schedule)
{
	for (size_t cpu = 0; schedule->cpus && cpu < PERFETTO_CPUS_MAX; cpu++)
		protobuf_free(&schedule->cpus[cpu].bundle);
	free(schedule->cpus);
}

struct error *perfetto_write_schedule(struct trace *trace)
{
	CLEANUP(schedule_free)
	struct schedule schedule = { trace, calloc(PERFETTO_CPUS_MAX, sizeof(struct cpu)) };
	uint64_t runs = 0;

	TRY_ALLOC(schedule.cpus);
	array_for_each(thread, &trace->model->threads)
		runs += trace_takes_thread(trace, thread) ? thread->waits.count + 1 : 0;
	progress_begin(trace->request->progress, "writing switches", runs);
	TRY(runs_in_order(trace->model, &trace->request->options.filter,
			  (struct run_handler){ on_run, &schedule }));
	for (schedule.cpu = 0; schedule.cpu < PERFETTO_CPUS_MAX; schedule.cpu++) {
		const struct cpu *cpu = &schedule.cpus[schedule.cpu];

		if (cpu->last.thread)
			add_switch(&schedule, cpu->last.to_ns, cpu->last.thread, cpu->last.after,
				   0);
		if (cpu->bundle.bytes.count || cpu->bundle.lacked_memory)
			TRY(write_bundle(&schedule, schedule.cpu));
	}
	return NULL;
}
