/* One record for each switch of a target thread, with the wake-up that led to it. */
#include "collect/sched/context.bpf.h"
#include "collect/sched/records.h"
#include "target/stack.bpf.h"

static __always_inline void count_queued(__u32 queued_on, int change)
{
	struct cpu_state *cpu = queued_on ? map_item(&cpus, queued_on - 1) : NULL;

	if (cpu)
		__sync_fetch_and_add(&cpu->queued, change);
}

/* A waker on another CPU can race with the thread's own switch, hence the exchange. */
static __always_inline void set_queue(struct task_state *state, __u32 queued_on)
{
	if (state->queued_on == queued_on)
		return;
	count_queued(__sync_lock_test_and_set(&state->queued_on, queued_on), -1);
	count_queued(queued_on, 1);
}

SEC("tp_btf/sched_waking")
int on_waking(__u64 *context)
{
	struct task_struct *task = ARGUMENT(struct task_struct *, 0);
	struct task_state *state = member(task);
	struct cpu_state *cpu = state ? this_cpu() : NULL;

	if (!cpu)
		return 0;

	struct task_struct *current = bpf_get_current_task_btf();
	struct wakeup wakeup = { .time_ns = bpf_ktime_get_ns(), .source = wake_source_on(cpu) };

	/* A thread that wakes itself was not yet asleep. */
	if (current == task)
		return 0;
	if (wakeup.source == WAKE_TASK && !current->pid)
		wakeup.source = WAKE_DEVICE;
	if (wakeup.source == WAKE_TASK) {
		struct task_state *waker = member(current);
		bool is_long = state->placement != PLACEMENT_ON_CPU &&
			       wakeup.time_ns - state->left_ns >= LONG_WAIT_NS - LONG_WAIT_NS / 20;

		wakeup.waker = waker ? waker->id : outside_id(current, wakeup.time_ns);
		if (current->flags & PF_EXITING)
			wakeup.flags |= SWITCH_WAKER_EXITING;
		if (waker && (is_long || spend_budget(waker, BUDGET_WAKER, wakeup.time_ns)) &&
		    send_current_stack(context, waker, RECORD_WAKER_STACK, state->id,
				       wakeup.time_ns))
			wakeup.flags |= SWITCH_WAKER_STACK;
	}
	state->wakeup = wakeup;
	set_queue(state, task->thread_info.cpu + 1);
	return 0;
}

SEC("tp_btf/sched_wakeup_new")
int on_first_wakeup(__u64 *context)
{
	struct task_struct *task = ARGUMENT(struct task_struct *, 0);
	struct task_state *state = member(task);

	if (state)
		set_queue(state, task->thread_info.cpu + 1);
	return 0;
}

SEC("tp_btf/sched_migrate_task")
int on_migrate(__u64 *context)
{
	enum {
		TASK_WAKING = 0x200
	};
	struct task_struct *task = ARGUMENT(struct task_struct *, 0);
	struct task_state *state = member(task);
	__u32 queued_on = state ? state->queued_on : 0;

	if (!queued_on)
		return 0;
	set_queue(state, ARGUMENT(__u32, 1) + 1);
	/* A wake-up chooses its CPU before the thread has waited for any. */
	if (task->__state == TASK_WAKING)
		return 0;

	struct migrate_record *record =
		record_begin(header_of(SOURCE_SCHED, RECORD_MIGRATE, state->id, bpf_ktime_get_ns()),
			     sizeof(*record));

	if (record) {
		record->from_cpu = queued_on - 1;
		record_end(record);
	}
	return 0;
}

static __always_inline struct switch_record *switch_begin(__u32 prev, __u64 now_ns)
{
	struct record_header header = header_of(SOURCE_SCHED, RECORD_SWITCH, prev, now_ns);
	struct switch_record *record = record_begin(header, sizeof(*record));

	if (record)
		CLEAR_AFTER_HEADER(record);
	return record;
}

/* `record` is NULL if the ring was full, and the thread's next record then reports a gap. */
static __always_inline void take_cpu(struct task_state *state, struct switch_record *record)
{
	if (record) {
		record->next = state->id;
		if (state->is_blocked)
			record->wakeup = state->wakeup;
		if (state->lost_a_switch)
			record->flags |= SWITCH_NEXT_GAP;
	}
	state->lost_a_switch = !record;
	state->placement = PLACEMENT_ON_CPU;
	state->wakeup = (struct wakeup){ 0 };
	set_queue(state, 0);
}

/* Some kernels fail to report a few switches. The thread's CPU time tells when this one was. */
static __noinline void recover_switch(struct task_struct *task, struct task_state *state,
				      __u64 now_ns)
{
	struct switch_record *record = switch_begin(0, now_ns);

	take_cpu(state, record);
	if (!record)
		return;
	record->flags |= SWITCH_RECOVERED;
	record->late_ns = task->se.sum_exec_runtime - state->runtime_when_left_ns;
	record_end(record);
}

/* Returns the site at which the thread left. */
static __always_inline __u32 leave_cpu(struct task_struct *task, struct task_state *state,
				       enum thread_state left_as, struct switch_record *record)
{
	struct pt_regs *regs = user_registers_of(task);
	__u32 site = (regs->ip * 0x9e3779b97f4a7c15 + regs->sp) * 0xd6e8feb86659fd93 >> 32 | 1;

	if (state->mm != (__u64)task->mm)
		site = 0;
	state->placement = PLACEMENT_OFF_CPU;
	state->is_blocked = left_as != STATE_RUNNABLE;
	state->runtime_when_left_ns = task->se.sum_exec_runtime;
	state->switches_when_left = task->nvcsw + task->nivcsw;
	set_queue(state, state->is_blocked ? 0 : task->thread_info.cpu + 1);
	if (record) {
		record->state = left_as;
		record->site = site;
		if (state->is_blocked)
			record->call = wait_call_of(task, regs);
		if (state->lost_a_switch)
			record->flags |= SWITCH_PREV_GAP;
	}
	state->lost_a_switch = !record;
	return site;
}

/* A thread that has spent its budget still gets a stack for a place where it has not waited. */
static __always_inline void send_wait_stack(void *context, struct task_state *state, __u32 site,
					    __u64 now_ns)
{
	__u32 *known = &state->known_sites[site >> 29];

	if ((spend_budget(state, BUDGET_WAIT, now_ns) ||
	     (*known != site && spend_budget(state, BUDGET_NEW_SITE, now_ns))) &&
	    send_current_stack(context, state, RECORD_WAIT_STACK, 0, now_ns))
		*known = site;
}

SEC("tp_btf/sched_switch")
int on_switch(__u64 *context)
{
	struct task_struct *prev = ARGUMENT(struct task_struct *, 1);
	struct task_state *leaving = member(prev);
	struct task_state *arriving = member(ARGUMENT(struct task_struct *, 2));
	struct cpu_state *cpu = this_cpu();

	if (!cpu)
		return 0;
	note_switch(cpu);
	if (!leaving && !arriving && !cpu->queued)
		return 0;

	__u64 now_ns = bpf_ktime_get_ns();
	enum thread_state left_as = STATE_UNKNOWN;
	__u32 site = 0;

	if (leaving && leaving->placement == PLACEMENT_OFF_CPU)
		recover_switch(prev, leaving, now_ns);

	struct switch_record *record =
		switch_begin(leaving ? leaving->id : outside_id(prev, now_ns), now_ns);

	if (leaving) {
		/* A pending signal keeps a task runnable, which only its live state shows. */
		bool runnable = ARGUMENT(__u8, 0) || !prev->__state;

		left_as = off_cpu_state(prev, runnable ? 0 : ARGUMENT(__u32, 3));
		leaving->left_ns = now_ns;
		site = leave_cpu(prev, leaving, left_as, record);
	}
	if (arriving)
		take_cpu(arriving, record);
	if (!record)
		return 0;
	record_end(record);
	if (leaving && left_as != STATE_DEAD)
		send_wait_stack(context, leaving, site, now_ns);
	return 0;
}
