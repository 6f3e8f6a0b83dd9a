/* Follows the target's threads from birth or attach to exit, and reads those that are blocked. */
#define STACKS_OF_OTHER_TASKS
#include "target/object.bpf.h"
#include "wire/doorbell.h"

struct sigaction {
	void *sa_handler;
} RELOCATED;

struct k_sigaction {
	struct sigaction sa;
} RELOCATED;

struct bpf_iter__task {
	struct task_struct *task;
} RELOCATED;

static __always_inline struct task_state *create_state(struct task_struct *task)
{
	struct task_state *state =
		bpf_task_storage_get(&tasks, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (!state)
		count_loss(LOSS_THREADS);
	return state;
}

/* Runs in the recorder, before anything is attached. */
SEC("syscall")
int learn_namespace(void *context)
{
	struct target_globals *shared = map_item(&globals, 0);
	struct task_struct *recorder = bpf_get_current_task_btf();

	if (shared)
		shared->pid_level = BPF_CORE_READ(recorder, thread_pid, level);
	return 0;
}

SEC("tp_btf/sched_process_fork")
int on_fork(__u64 *context)
{
	struct task_struct *parent = ARGUMENT(struct task_struct *, 0);
	struct task_struct *child = ARGUMENT(struct task_struct *, 1);
	struct task_state *creator = member(parent);

	/* Any task may later move into a cgroup, so all of them need storage. */
	if (!creator && config.kind != TARGET_CGROUPS &&
	    (config.kind != TARGET_ALL || !may_be_recorded(child)))
		return 0;

	struct task_state *state = create_state(child);

	if (!state)
		return 0;

	__u64 sp = user_registers_of(child)->sp;

	if (sp != user_registers_of(parent)->sp)
		state->entry_sp = sp;
	else
		state->entry_sp =
			creator ? creator->entry_sp : BPF_CORE_READ(child, mm, start_stack);
	if (config.kind != TARGET_CGROUPS || in_wanted_cgroup(child, state))
		join(child, state, ORIGIN_CREATED,
		     creator ? creator->id : outside_id(bpf_ktime_get_ns()));
	if (creator && state->membership == MEMBERSHIP_INSIDE)
		python_inherit(creator, state);
	return 0;
}

SEC("tp_btf/sched_process_exec")
int on_exec(__u64 *context)
{
	struct task_struct *task = ARGUMENT(struct task_struct *, 0);
	struct task_state *state = bpf_task_storage_get(&tasks, task, NULL, 0);

	if (!state)
		return 0;
	state->mm = (__u64)BPF_CORE_READ(task, mm);
	state->entry_sp = BPF_CORE_READ(task, mm, start_stack);
	__builtin_memset(state->known_sites, 0, sizeof(state->known_sites));
	state->python_thread = 0;
	if (state->membership == MEMBERSHIP_AT_EXEC)
		join(task, state, ORIGIN_COMMAND, 0);
	if (!member(task))
		return 0;

	struct exec_record *record =
		record_begin(header_of(SOURCE_TARGET, RECORD_EXEC, state->id, bpf_ktime_get_ns()),
			     sizeof(*record));

	if (!record)
		return 0;

	__u64 start = BPF_CORE_READ(task, mm, arg_start);
	__u64 size = BPF_CORE_READ(task, mm, arg_end) - start;

	record->tid = visible_tid(task);
	record->own_tid = own_tid(task);
	record->command_bytes = size;
	BPF_CORE_READ_STR_INTO(&record->name, task, comm);
	OPAQUE(size);
	if (bpf_probe_read_user(record->command, size < COMMAND_BYTES ? size : COMMAND_BYTES,
				(void *)start))
		record->command_bytes = 0;
	/* The recorder must open the new binary before a short process ends and it is deleted. */
	bpf_ringbuf_submit(record, BPF_RB_FORCE_WAKEUP);
	return 0;
}

/* False if the running thread's rename is a real one, and not libwallpath's call. */
static __always_inline bool answer_doorbell(__u32 thread)
{
	enum {
		PRCTL = 157
	};
	struct pt_regs *regs = user_registers_of(bpf_get_current_task_btf());
	__u64 reason = regs->dx;

	if (regs->orig_ax != PRCTL || (reason != DOORBELL_HELLO && reason != DOORBELL_DRAIN))
		return false;

	struct doorbell_record *record = record_begin(
		header_of(SOURCE_SPANS, 0, thread, bpf_ktime_get_ns()), sizeof(*record));

	if (record) {
		record->is_hello = reason == DOORBELL_HELLO;
		record->fd = (__s32)regs->r10;
		bpf_ringbuf_submit(record, BPF_RB_FORCE_WAKEUP);
	}
	if (reason == DOORBELL_HELLO)
		bpf_send_signal_thread(DOORBELL_ANSWER);
	return true;
}

SEC("tp_btf/task_rename")
int on_rename(__u64 *context)
{
	struct task_struct *task = ARGUMENT(struct task_struct *, 0);
	struct task_state *state = member(task);

	/* During exec, the name comes with the exec record. */
	if (!state || state->mm != (__u64)task->mm || answer_doorbell(state->id))
		return 0;

	struct rename_record *record =
		record_begin(header_of(SOURCE_TARGET, RECORD_RENAME, state->id, bpf_ktime_get_ns()),
			     sizeof(*record));

	if (!record)
		return 0;
	bpf_probe_read_kernel_str(record->name, sizeof(record->name), ARGUMENT(const char *, 1));
	record_end(record);
	return 0;
}

/* Bystanders of a fatal signal all get SIGKILL, so another one marks the thread that took it. */
SEC("tp_btf/signal_deliver")
int on_signal(__u64 *context)
{
	enum {
		SIGKILL = 9
	};
	struct task_state *state = member(bpf_get_current_task_btf());
	struct k_sigaction *action = ARGUMENT(struct k_sigaction *, 2);
	int signal = ARGUMENT(int, 0);

	if (!state)
		return 0;
	OPAQUE(signal);
	if (signal != SIGKILL && !BPF_CORE_READ(action, sa.sa_handler))
		state->default_signal = signal;
	return 0;
}

static __always_inline bool ends_process(struct task_struct *task, struct task_state *state)
{
	enum {
		EXIT_GROUP = 231,
		EXIT_GROUP_32 = 252,
		KILL = 62,
		TKILL = 200,
		TGKILL = 234
	};
	__u64 syscall = user_registers_of(task)->orig_ax;
	bool compat = task->thread_info.status & TS_COMPAT;

	if (!(task->flags & PF_SIGNALED))
		return syscall == (compat ? EXIT_GROUP_32 : EXIT_GROUP);
	if (!(task->exit_code & 0x7f))
		return false;
	return state->default_signal == (task->exit_code & 0x7fU) ||
	       (!compat && (syscall == KILL || syscall == TKILL || syscall == TGKILL));
}

SEC("tp_btf/sched_process_exit")
int on_exit(__u64 *context)
{
	struct task_struct *task = ARGUMENT(struct task_struct *, 0);
	struct task_state *state = member(task);

	if (!state)
		return 0;

	struct exit_record *record =
		record_begin(header_of(SOURCE_TARGET, RECORD_EXIT, state->id, bpf_ktime_get_ns()),
			     sizeof(*record));

	if (!record)
		return 0;
	record->status = task->exit_code;
	record->ends_process = ends_process(task, state);
	record_end(record);
	return 0;
}

static __always_inline bool is_candidate(struct task_struct *task)
{
	if (task->exit_state || !may_be_recorded(task))
		return false;
	if (config.kind == TARGET_PROCESSES)
		return is_wanted(visible_pid(task), 0);
	if (config.kind == TARGET_THREADS)
		return is_wanted(visible_tid(task), 0);
	return true;
}

/* Visits every task, to find those of the target that are already there. */
SEC("iter/task")
int attach_task(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;

	if (!task || !is_candidate(task) || bpf_task_storage_get(&tasks, task, NULL, 0))
		return 0;

	struct task_state *state = create_state(task);

	if (!state)
		return 0;
	if (task->pid == task->tgid)
		state->entry_sp = BPF_CORE_READ(task, mm, start_stack);
	if ((config.kind != TARGET_CGROUPS || in_wanted_cgroup(task, state)) &&
	    state->membership != MEMBERSHIP_INSIDE)
		join(task, state, ORIGIN_ATTACHED, 0);
	return 0;
}

/* The kernel counts a switch before it clears on_cpu, so this order cannot miss a run. */
static __always_inline bool has_not_run(struct task_struct *task, __u64 switches)
{
	asm volatile("" ::: "memory");
	if (TASK_FLAG(task, on_cpu))
		return false;
	asm volatile("" ::: "memory");
	return task->nvcsw + task->nivcsw == switches;
}

/* Visits one thread. A stack does not change while its thread is off the CPU. */
SEC("iter.s/task")
int read_waiting_task(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct task_state *state = task ? bpf_task_storage_get(&tasks, task, NULL, 0) : NULL;

	if (!state || state->membership != MEMBERSHIP_INSIDE)
		return 0;

	__u64 switches = *(volatile __u64 *)&state->switches_when_left;

	if (!has_not_run(task, switches))
		return 0;

	struct stack_scratch *slot = stack_begin(
		header_of(SOURCE_TARGET, RECORD_WAIT_STACK, state->id, bpf_ktime_get_ns()),
		config.cpus);

	if (!slot)
		return 0;
	slot->record.left_ns = state->left_ns;
	set_kernel_frames(&slot->record, bpf_get_task_stack(task, slot->record.kernel,
							    sizeof(slot->record.kernel), 0));
	copy_user_stack(slot, task, state);
	if (config.kind != TARGET_COMMAND && state->is_blocked &&
	    state->placement == PLACEMENT_UNSURE) {
		struct wait_call call = wait_call_of(task, user_registers_of(task));

		identify_object(task, state, &call, slot->record.header.time_ns);
		slot->record.object = call.object;
		slot->record.owner = call.owner;
	}
	if (slot->record.has_user_stack)
		copy_python_frames(slot, task, state, copied_bytes(&slot->record));
	if (has_not_run(task, switches))
		stack_end(slot);
	return 0;
}
