/* On-CPU samples: a clock on every CPU, and the stack of whichever target thread it interrupts. */
#include "target/stack.bpf.h"

SEC("perf_event")
int on_tick(void *context)
{
	struct task_state *state = member(bpf_get_current_task_btf());

	if (state)
		send_current_stack(context, state, RECORD_SAMPLE, 0, bpf_ktime_get_ns());
	return 0;
}
