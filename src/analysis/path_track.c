#include "analysis/path_track.h"

#include "analysis/path.h"

struct tracer {
	const struct model *model;
	const struct track_sink *sink;
	uint32_t later_thread; /* of the step before this one in the walk */
};

static struct arrow hand_off(const struct model *model, uint32_t from, uint32_t to,
			     uint64_t time_ns)
{
	const struct thread *thread = model_thread(model, to);
	size_t index = array_lower_bound(&thread->waits, woken_ns, time_ns);
	const struct wait *wait = index < thread->waits.count ? &thread->waits.items[index] : NULL;
	struct arrow arrow = { from, to, "wait", .time_ns = time_ns };

	if (time_ns <= thread->first_ns) {
		arrow.kind = thread->began_by_exec ? "exec" : "create";
	} else if (wait && wait->woken_ns == time_ns && arrival_of(model, wait)->waker == from) {
		arrow.kind = "wake";
		arrow.stack = model_stack(model, arrival_of(model, wait)->raw_stack);
	}
	return arrow;
}

static struct error *on_step(void *context, const struct step *step)
{
	struct tracer *tracer = context;
	const struct model *model = tracer->model;
	const struct departure *departure = step->wait ? departure_of(model, step->wait) : NULL;
	struct slice slice = { step->thread, cause_kind_name(step->kind), .from_ns = step->from_ns,
			       .to_ns = step->to_ns, .cpu = NO_CPU };

	if (step->from_ns == step->to_ns)
		return NULL;
	if (tracer->sink->arrow && tracer->later_thread && tracer->later_thread != step->thread)
		TRY(emit_arrow(tracer->sink,
			       hand_off(model, step->thread, tracer->later_thread, step->to_ns)));
	tracer->later_thread = step->thread;
	if (departure)
		slice.stack = departure->stack;
	if (departure && step->kind != CAUSE_RUNQUEUE && step->kind != CAUSE_THROTTLED &&
	    state_is_blocked(departure->state))
		slice.name = wait_kind_name(wait_kind_of(model, step->wait));
	return emit_slice(tracer->sink, slice);
}

struct error *path_track(const struct model *model, const struct subject *subject,
			 const struct track_sink *sink)
{
	CLEANUP(set_free) struct set hops = EMPTY_HOPS;

	TRY(emit_track(sink, (struct track){ "critical path", .is_backward = true }));
	return path_walk(model, subject, &hops,
			 (struct step_handler){ on_step, &(struct tracer){ model, sink } });
}
