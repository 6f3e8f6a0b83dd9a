/* One record for each syscall of a target thread that took long enough, sent when it returns. */

/*
 * These hooks run with interrupts on, so a sample or a switch would overwrite a copy in the CPU's
 * shared slot. Under another name, the map of slots is this object's own.
 */
#define scratch call_scratch

#include "collect/syscalls/records.h"
#include "target/stack.bpf.h"

const volatile struct call_config calls;

/* A flag for each slot, because a hook may be preempted while it holds one. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} slot_is_busy SEC(".maps");

struct bpf_iter__task {
	struct task_struct *task;
} RELOCATED;

static __always_inline __u32 table_flag(struct task_struct *task)
{
	return task->thread_info.status & TS_COMPAT ? CALL_COMPAT : 0;
}

static __always_inline enum call_rule rule_for(const struct open_call *call)
{
	__u64 number = (__u32)call->number;

	OPAQUE(number);
	if (number >= SYSCALL_NUMBERS)
		return calls.rule_for_others;
	return call->flags & CALL_COMPAT ? calls.rules[1][number] : calls.rules[0][number];
}

/* Only the user stack: the kernel's has unwound by now. */
VERIFIED_ONCE int send_call_stack(__u32 thread, __u64 now_ns)
{
	struct record_header header = header_of(SOURCE_TARGET, RECORD_CALL_STACK, thread, now_ns);

	for (__u32 i = 0; i < CALL_SLOTS_PER_CPU; i++) {
		__u32 slot = header.cpu * CALL_SLOTS_PER_CPU + i;
		__u64 *is_busy = map_item(&slot_is_busy, slot);

		if (!is_busy || __sync_lock_test_and_set(is_busy, 1))
			continue;

		bool sent = stack_begin(header, slot) && send_with_user_stack(slot);

		*(volatile __u64 *)is_busy = 0;
		return sent;
	}
	count_loss(LOSS_STACKS);
	return false;
}

SEC("tp_btf/sys_enter")
int on_call(__u64 *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state = member(task);

	if (!state)
		return 0;

	struct open_call call = { .number = ARGUMENT(__s32, 1), .flags = table_flag(task) };
	enum call_rule rule = rule_for(&call);

	/* The iterator may be reading, and trusts the rest only while this is unchanged. */
	*(volatile __u64 *)&state->call.since_ns = 0;
	if (rule == RULE_SKIP)
		return 0;
	if (rule == RULE_RECORD_WITH_ENTRY_STACK && send_call_stack(state->id, bpf_ktime_get_ns()))
		call.flags |= CALL_HAS_STACK;
	state->call.number = call.number;
	state->call.flags = call.flags;
	*(volatile __u64 *)&state->call.since_ns = bpf_ktime_get_ns();
	return 0;
}

/* Reads the thread's call, if it is one to record. Of all who try, only one gets it. */
static __always_inline bool claim(struct task_struct *task, struct task_state *state,
				  struct call_record *record, enum call_rule *rule)
{
	__u64 since_ns = *(volatile __u64 *)&state->call.since_ns;

	if (!since_ns)
		return false;

	__u64 now_ns = bpf_ktime_get_ns();
	struct open_call call = state->call;

	if (now_ns - since_ns < calls.min_ns || now_ns - since_ns > calls.max_ns)
		return false;
	if (call.flags & CALL_BEGAN_EARLIER) {
		call.number = (__s32)user_registers_of(task)->orig_ax;
		call.flags |= table_flag(task);
		/* A return from a signal handler leaves no number behind. */
		if (call.number < 0)
			return false;
	}
	*rule = rule_for(&call);
	*record = (struct call_record){ header_of(SOURCE_SYSCALLS, 0, state->id, now_ns),
					.ns = now_ns - since_ns, .number = call.number,
					.flags = call.flags };
	return *rule != RULE_SKIP &&
	       __sync_val_compare_and_swap(&state->call.since_ns, since_ns, 0) == since_ns;
}

SEC("tp_btf/sys_exit")
int on_return(__u64 *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state = member(task);
	struct call_record record;
	enum call_rule rule;

	if (!state)
		return 0;
	if (!claim(task, state, &record, &rule)) {
		state->call.since_ns = 0;
		return 0;
	}
	record.result = ARGUMENT(__s64, 1);
	if (rule == RULE_RECORD &&
	    (record.ns >= LONG_WAIT_NS ||
	     spend_budget(state, BUDGET_CALL, record.header.time_ns)) &&
	    send_call_stack(state->id, record.header.time_ns))
		record.flags |= CALL_HAS_STACK;
	record_send(&record.header, sizeof(record));
	return 0;
}

/* Until a call returns, the kernel keeps -ENOSYS in the place of its result. */
static __always_inline bool is_in_a_call(struct task_struct *task)
{
	enum {
		NO_RESULT = -38
	};

	return !(task->flags & (PF_KTHREAD | PF_EXITING)) &&
	       (long)user_registers_of(task)->ax == NO_RESULT;
}

/* Visits every task when the capture ends. */
SEC("iter/task")
int send_unfinished_call(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct task_state *state = task ? bpf_task_storage_get(&tasks, task, NULL, 0) : NULL;
	struct call_record record;
	enum call_rule rule;

	if (!state || state->membership != MEMBERSHIP_INSIDE || !is_in_a_call(task) ||
	    !claim(task, state, &record, &rule))
		return 0;
	record.flags |= CALL_IN_PROGRESS;
	record_send(&record.header, sizeof(record));
	return 0;
}
