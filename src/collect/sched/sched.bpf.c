/* One record for each switch of a target thread, with the wake-up that led to it. */
#include "collect/sched/context.bpf.h"
#include "collect/sched/records.h"
#include "collect/sched/throttle.bpf.h"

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

/* Describes a futex of the running task, for a waiter that shares its memory. */
VERIFIED_ONCE __u64 futex_being_woken(__u64 waited_on, __u64 now_ns)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state = bpf_task_storage_get(&tasks, task, NULL, 0);
	struct wait_call call = wait_call_of(task, user_registers_of(task));

	if (!state || !is_futex(call.syscall) || call.arg0 == waited_on)
		return 0;
	identify_futex(task, state, call.arg0, false, now_ns);
	return call.arg0;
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

		wakeup.waker = waker ? waker->id : outside_id(wakeup.time_ns);
		if (current->flags & PF_EXITING)
			wakeup.flags |= SWITCH_WAKER_EXITING;
		if (waker && state->waits_on_futex && waker->mm == state->mm)
			wakeup.futex = futex_being_woken(state->futex, wakeup.time_ns);
		if (waker && (is_long || spend_budget(waker, BUDGET_WAKER, wakeup.time_ns)) &&
		    send_current_stack(context, waker, RECORD_WAKER_STACK, state->id,
				       wakeup.time_ns))
			wakeup.flags |= SWITCH_WAKER_STACK;
	}
	state->wakeup = wakeup;
	if (state->is_blocked)
		state->was_throttled = is_throttled(task);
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

/* Fills in the half of a switch that concerns the thread that takes the CPU. */
static __always_inline void take_cpu(struct task_state *state, struct switch_record *record)
{
	record->next = state->id;
	if (state->is_blocked)
		record->wakeup = state->wakeup;
	record->flags |= state->lost_a_switch * SWITCH_NEXT_GAP;
	state->placement = PLACEMENT_ON_CPU;
	state->wakeup = (struct wakeup){ 0 };
	set_queue(state, 0);
}

/* Says what the running task is about to wait for. */
VERIFIED_ONCE int describe_call(struct wait_call *call, __u64 now_ns)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state = bpf_task_storage_get(&tasks, task, NULL, 0);

	if (!state || !call)
		return 0;
	*call = wait_call_of(task, user_registers_of(task));
	identify_object(task, state, call, now_ns);
	state->waits_on_futex = is_futex(call->syscall) || is_futex_vector(call->syscall);
	state->futex = call->arg0;
	return 0;
}

static __always_inline void leave_cpu(struct task_struct *task, struct task_state *state,
				      __u32 task_state, struct switch_record *record)
{
	struct pt_regs *regs = user_registers_of(task);

	record->state = off_cpu_state(task, task_state);
	record->flags |= state->lost_a_switch * SWITCH_PREV_GAP;
	if (state->mm == (__u64)task->mm)
		record->site =
			(regs->ip * 0x9e3779b97f4a7c15 + regs->sp) * 0xd6e8feb86659fd93 >> 32 | 1;
	if (task_state)
		describe_call(&record->call, record->header.time_ns);
	state->was_throttled = !task_state && is_throttled(task);
	state->placement = PLACEMENT_OFF_CPU;
	state->is_blocked = task_state;
	state->left_ns = record->header.time_ns;
	state->runtime_when_left_ns = task->se.sum_exec_runtime;
	state->switches_when_left = task->nvcsw + task->nivcsw;
	set_queue(state, task_state ? 0 : record->header.cpu + 1);
}

/* Some kernels fail to report a few switches. The thread's CPU time tells when this one was. */
VERIFIED_ONCE int recover_switch(__u64 now_ns)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state = bpf_task_storage_get(&tasks, task, NULL, 0);
	struct switch_record record = { header_of(SOURCE_SCHED, RECORD_SWITCH, 0, now_ns),
					.flags = SWITCH_RECOVERED };

	if (!state)
		return 0;
	take_cpu(state, &record);
	record.late_ns = task->se.sum_exec_runtime - state->runtime_when_left_ns;
	state->lost_a_switch = !record_send(&record.header, sizeof(record));
	return 0;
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
	struct task_struct *next = ARGUMENT(struct task_struct *, 2);
	struct task_state *arriving = member(next);
	struct cpu_state *cpu = this_cpu();

	if (!cpu)
		return 0;
	note_switch(cpu);

	/* Left to itself, clang may OR the two pointers, which older verifiers refuse. */
	__u32 is_leaving = leaving != NULL;

	OPAQUE(is_leaving);
	if (!is_leaving && !arriving && !cpu->queued)
		return 0;

	__u64 now_ns = bpf_ktime_get_ns();
	struct switch_record record = {
		header_of(SOURCE_SCHED, RECORD_SWITCH, leaving ? leaving->id : outside_id(now_ns),
			  now_ns),
		.priority = prev->prio + PRIORITY_BIAS,
	};

	if (leaving) {
		/* A pending signal keeps a task runnable, which only its live state shows. */
		bool runnable = ARGUMENT(__u8, 0) || !prev->__state;

		if (leaving->placement == PLACEMENT_OFF_CPU)
			recover_switch(now_ns);
		leave_cpu(prev, leaving, runnable ? 0 : ARGUMENT(__u32, 3), &record);
	}
	if (arriving) {
		check_throttling(next, arriving, now_ns);
		take_cpu(arriving, &record);
	}

	/* If the ring is full, each thread's next record reports the gap. */
	bool lost = !record_send(&record.header, sizeof(record));

	if (arriving)
		arriving->lost_a_switch = lost;
	if (!leaving)
		return 0;
	leaving->lost_a_switch = lost;
	if (!lost && record.state != STATE_DEAD)
		send_wait_stack(context, leaving, record.site, now_ns);
	return 0;
}
