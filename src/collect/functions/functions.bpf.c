/* The entries and returns of the functions that --span-function names. */
#include "collect/functions/records.h"
#include "target/member.bpf.h"

static __always_inline int send(struct pt_regs *context, enum function_record_type type)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state = member(task);

	if (!state)
		return 0;

	struct function_record *record = record_begin(
		header_of(SOURCE_FUNCTIONS, type, state->id, bpf_ktime_get_ns()), sizeof(*record));

	if (!record)
		return 0;
	/* A return has popped its address. */
	record->sp = context->sp - (type == RECORD_FUNCTION_RETURN ? sizeof(__u64) : 0);
	record->function = bpf_get_attach_cookie(context);
	record_end(record);
	return 0;
}

SEC("uprobe")
int on_entry(struct pt_regs *context)
{
	return send(context, RECORD_FUNCTION_ENTRY);
}

SEC("uretprobe")
int on_return(struct pt_regs *context)
{
	return send(context, RECORD_FUNCTION_RETURN);
}
