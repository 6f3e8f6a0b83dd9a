/* The target filter: which tasks are recorded, and the ids that records know tasks by. */
#pragma once
#include "target/ring.bpf.h"

/*
 * Storage is created only at fork and at attach. Creating it in a scheduler hook could wake
 * kswapd with a run queue locked.
 */
struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct task_state);
} tasks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, TARGET_IDS_MAX);
	__type(key, struct target_key);
	__type(value, __u8);
} wanted SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct target_globals);
} globals SEC(".maps");

/* Signatures of the outside tasks that this CPU has described, by tid. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 256);
	__type(key, __u32);
	__type(value, __u64);
} described SEC(".maps");

static __always_inline bool is_wanted(__u64 id, __u64 hierarchy)
{
	struct target_key key = { id, hierarchy };

	return bpf_map_lookup_elem(&wanted, &key);
}

/* A pid's number in the recorder's namespace, or 0 if it has none there. */
static __always_inline __u32 visible_number(struct pid *pid)
{
	struct target_globals *shared = map_item(&globals, 0);

	if (!shared || !pid || BPF_CORE_READ(pid, level) < shared->pid_level)
		return 0;

	struct upid *upid = (void *)pid + bpf_core_field_offset(struct pid, numbers) +
			    (__u64)shared->pid_level * bpf_core_type_size(struct upid);

	return BPF_CORE_READ(upid, ns, ns.inum) == config.pid_namespace ? BPF_CORE_READ(upid, nr) :
									  0;
}

static __always_inline __u32 visible_tid(struct task_struct *task)
{
	return visible_number(BPF_CORE_READ(task, thread_pid));
}

static __always_inline __u32 own_tid(struct task_struct *task)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	struct upid *upid = (void *)pid + bpf_core_field_offset(struct pid, numbers) +
			    (__u64)BPF_CORE_READ(pid, level) * bpf_core_type_size(struct upid);

	return BPF_CORE_READ(upid, nr);
}

static __always_inline __u32 visible_pid(struct task_struct *task)
{
	return visible_tid(BPF_CORE_READ(task, group_leader));
}

VERIFIED_ONCE int cgroup_is_wanted(__u64 address)
{
	struct cgroup *cgroup = (struct cgroup *)address;
	int hierarchy = BPF_CORE_READ(cgroup, root, hierarchy_id);

#pragma nounroll
	for (int depth = 0; depth < 32 && cgroup; depth++) {
		if (is_wanted(BPF_CORE_READ(cgroup, kn, id), hierarchy))
			return 1;
		cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
	}
	return 0;
}

/* The list of links covers v2 and every v1 hierarchy, even one with no controller. */
VERIFIED_ONCE int css_set_is_wanted(__u64 address)
{
	struct list_head *head =
		(void *)address + bpf_core_field_offset(struct css_set, cgrp_links);
	struct list_head *node = BPF_CORE_READ(head, next);

#pragma nounroll
	for (int i = 0; i < 32 && node && node != head; i++) {
		struct cgrp_cset_link *link =
			(void *)node - bpf_core_field_offset(struct cgrp_cset_link, cgrp_link);

		if (cgroup_is_wanted((__u64)BPF_CORE_READ(link, cgrp)))
			return 1;
		node = BPF_CORE_READ(node, next);
	}
	return 0;
}

/* The recorder never records itself, as its own work would feed back. */
static __always_inline bool may_be_recorded(struct task_struct *task)
{
	__u32 pid = visible_pid(task);

	return pid && pid != config.own_pid;
}

static __always_inline enum thread_state off_cpu_state(struct task_struct *task, __u32 state)
{
	if (!state)
		return STATE_RUNNABLE;
	if (state & TASK_DEAD)
		return STATE_DEAD;
	/* A parent in vfork counts as frozen too, but it cannot be interrupted. */
	if (state & (TASK_STOPPED_OR_TRACED | TASK_FROZEN) ||
	    (state & TASK_INTERRUPTIBLE && bpf_core_field_exists(task->frozen) &&
	     TASK_FLAG(task, frozen)))
		return STATE_STOPPED;
	if (TASK_FLAG(task, in_iowait))
		return STATE_IO_WAIT;
	if ((state & (TASK_UNINTERRUPTIBLE | TASK_NOLOAD)) == TASK_UNINTERRUPTIBLE)
		return STATE_UNINTERRUPTIBLE;
	return STATE_SLEEPING;
}

/* A syscall's number and arguments stay in the saved registers, so no syscall hook is needed. */
static __always_inline struct wait_call wait_call_of(struct task_struct *task, struct pt_regs *regs)
{
	enum {
		FUTEX = 202,
		FUTEX_WAITV = 449
	};
	__u64 number = regs->orig_ax;
	struct wait_call call = { 0 };

	if (number >= SYSCALL_COMPAT - 1 || task->flags & (PF_KTHREAD | PF_EXITING))
		return call;
	call.syscall = number + 1;
	if (task->thread_info.status & TS_COMPAT) {
		call.syscall |= SYSCALL_COMPAT;
		call.arg0 = (__u32)regs->bx;
		if (is_futex(call.syscall))
			call.arg1 = regs->cx;
		return call;
	}
	call.arg0 = regs->di;
	OPAQUE(call.arg0);
	if (number == FUTEX || number == FUTEX_WAITV)
		call.arg1 = regs->si;
	return call;
}

static __always_inline struct thread_record *describe(struct task_struct *task, __u32 id,
						      __u64 now_ns)
{
	struct thread_record *record =
		record_begin(header_of(SOURCE_TARGET, RECORD_THREAD, id, now_ns), sizeof(*record));

	if (!record)
		return NULL;
	CLEAR_AFTER_HEADER(record);
	record->started_ns = task->start_time;
	record->pid = visible_pid(task);
	record->tid = visible_tid(task);
	record->cpu = task->thread_info.cpu;
	BPF_CORE_READ_STR_INTO(&record->name, task, comm);
	return record;
}

/* The running task's id, if it is outside the target. It is described when it is new or renamed. */
VERIFIED_ONCE __u32 outside_id(__u64 now_ns)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u32 tid = task->pid;
	const __u64 *name = (const __u64 *)task->comm;
	__u64 signature = (task->start_time + tid) ^ name[0] ^ name[1] << 1;
	__u64 *known = map_item(&described, tid % 256);

	if (!tid || !known)
		return 0;
	if (*known != signature) {
		struct thread_record *record = describe(task, OUTSIDE_ID | tid, now_ns);

		if (!record)
			return 0;
		record_end(record);
		*known = signature;
	}
	return OUTSIDE_ID | tid;
}

/* Makes a task part of the target. If its record does not fit, it stays outside. */
static __noinline void join(struct task_struct *task, struct task_state *state,
			    enum thread_origin origin, __u32 creator)
{
	struct target_globals *shared = map_item(&globals, 0);
	__u64 now_ns = bpf_ktime_get_ns();

	if (!shared)
		return;
	state->id = __sync_fetch_and_add(&shared->last_thread_id, 1) % (OUTSIDE_ID - 1) + 1;
	state->left_ns = now_ns;
	state->switches_when_left = task->nvcsw + task->nivcsw;
	state->runtime_when_left_ns = task->se.sum_exec_runtime;
	state->mm = (__u64)BPF_CORE_READ(task, mm);
	state->wakeup = (struct wakeup){ 0 };
	/* A new thread returns from its creator's call. Any other may be in one of its own. */
	state->call = (struct open_call){ origin == ORIGIN_CREATED ? 0 : now_ns,
					  .flags = CALL_BEGAN_EARLIER };

	struct thread_record *record = describe(task, state->id, now_ns);

	if (!record)
		return;
	state->pid = record->pid;
	record->origin = origin;
	record->own_tid = own_tid(task);
	record->creator = creator;
	if (origin == ORIGIN_CREATED)
		record->state = STATE_RUNNABLE;
	else
		record->state = TASK_FLAG(task, on_cpu) ? STATE_RUNNING :
							  off_cpu_state(task, task->__state);
	state->is_blocked = record->state > STATE_RUNNABLE;
	if (state->is_blocked)
		record->call = wait_call_of(task, user_registers_of(task));
	state->placement = origin == ORIGIN_CREATED ? PLACEMENT_OFF_CPU : PLACEMENT_UNSURE;
	record_end(record);
	state->membership = MEMBERSHIP_INSIDE;
}

static __always_inline bool in_wanted_cgroup(struct task_struct *task, struct task_state *state)
{
	state->css_set = (__u64)BPF_CORE_READ(task, cgroups);
	return css_set_is_wanted(state->css_set) && may_be_recorded(task);
}

static __noinline void follow_cgroup_move(struct task_struct *task, struct task_state *state)
{
	bool inside = in_wanted_cgroup(task, state);

	if (inside && state->membership != MEMBERSHIP_INSIDE) {
		join(task, state, ORIGIN_ATTACHED, 0);
	} else if (!inside && state->membership == MEMBERSHIP_INSIDE) {
		struct record_header *record = record_begin(
			header_of(SOURCE_TARGET, RECORD_LEAVE, state->id, bpf_ktime_get_ns()),
			sizeof(*record));

		state->membership = MEMBERSHIP_OUTSIDE;
		if (record)
			record_end(record);
	}
}

/* The state of a task in the target, or NULL for any other. */
static __always_inline struct task_state *member(struct task_struct *task)
{
	struct task_state *state = bpf_task_storage_get(&tasks, task, NULL, 0);

	if (!state)
		return NULL;
	if (config.kind == TARGET_CGROUPS && state->css_set != (__u64)task->cgroups &&
	    !(task->flags & PF_EXITING))
		follow_cgroup_move(task, state);
	return state->membership == MEMBERSHIP_INSIDE ? state : NULL;
}
