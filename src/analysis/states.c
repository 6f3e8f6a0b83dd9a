#include "analysis/states.h"

#include "analysis/wait_sums.h"

const char state_running[] = "running", state_runnable[] = "runnable", state_blocked[] = "blocked",
	   state_unknown[] = "unknown";

static struct error *emit_wait(const struct model *model, const struct wait *wait, int32_t next_cpu,
			       const struct track_sink *sink)
{
	const struct departure *departure = departure_of(model, wait);
	const struct arrival *arrival = arrival_of(model, wait);
	bool is_blocked = state_is_blocked(departure->state);

	TRY(emit_slice(
		sink, (struct slice){ departure->thread, is_blocked ? state_blocked : state_unknown,
				      is_blocked ? wait_kind_name(wait_kind_of(model, wait)) : NULL,
				      departure->stack, wait->left_ns, wait->woken_ns, NO_CPU }));
	if (is_blocked && arrival->source != WAKE_NONE)
		TRY(emit_arrow(sink,
			       (struct arrow){ arrival->source == WAKE_TASK ? arrival->waker : 0,
					       departure->thread, wake_source_name(arrival->source),
					       model_stack(model, arrival->raw_stack),
					       wait->woken_ns }));
	return emit_slice(sink,
			  (struct slice){ departure->thread, state_runnable, NULL, departure->stack,
					  wait->woken_ns, wait->ran_ns, next_cpu });
}

struct error *thread_states(const struct model *model, uint32_t number,
			    const struct track_sink *sink)
{
	const struct thread *thread = model_thread(model, number);
	struct slice run = { number, state_running, .from_ns = thread->first_ns, .cpu = NO_CPU };

	array_for_each(wait, &thread->waits) {
		run.to_ns = wait->left_ns;
		TRY(emit_slice(sink, run));
		run.from_ns = wait->ran_ns;
		run.cpu = wait->arrival ? arrival_of(model, wait)->cpu : NO_CPU;
		TRY(emit_wait(model, wait, run.cpu, sink));
	}
	run.to_ns = thread->last_ns;
	return emit_slice(sink, run);
}
