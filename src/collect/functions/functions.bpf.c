/* The entries and exits of the functions that --span-function names. */
#include "collect/functions/records.h"
#include "target/member.bpf.h"

static __always_inline __u64 register_value(struct pt_regs *context, __u64 number)
{
	__u64 value = 0;

	if (number)
		bpf_probe_read_kernel(&value, sizeof(value), (__u64 *)context + (number - 1));
	return value;
}

static __always_inline __u64 user_word(__u64 address)
{
	__u64 value = 0;

	bpf_probe_read_user(&value, sizeof(value), (const void *)address);
	return value;
}

SEC("uprobe")
int on_probe(struct pt_regs *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state = member(task);

	if (!state)
		return 0;

	union function_cookie cookie = { .bits = bpf_get_attach_cookie(context) };
	__u64 goal = register_value(context, cookie.jump.base) +
		     register_value(context, cookie.jump.index) * cookie.jump.scale +
		     cookie.jump.displacement;

	if (cookie.jump.is_in_memory)
		goal = user_word(goal);

	struct function_record *record = record_begin(
		header_of(SOURCE_FUNCTIONS, 0, state->id, bpf_ktime_get_ns()), sizeof(*record));

	if (!record)
		return 0;
	record->sp = context->sp;
	record->return_address = user_word(record->sp);
	/* A table that is not paged in cannot be read. No end is better than an early one. */
	record->jump_bytes = goal ? (__s64)(goal - context->ip) : 0;
	record->probe = cookie.probe;
	record_end(record);
	return 0;
}
