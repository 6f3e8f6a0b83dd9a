#include "analysis/ahead.h"

static struct error *turns_on(const struct model *model, uint32_t waiter, struct turn turn,
			      uint64_t to_ns, struct turn_handler handler)
{
	if (turn.cpu >= model->cpus.count)
		return NULL;

	const struct cpu_history *cpu = &model->cpus.items[turn.cpu];

	for (size_t i = array_lower_bound(&cpu->tenures, until_ns, turn.from_ns + 1);
	     i < cpu->tenures.count && turn.from_ns < to_ns; i++) {
		turn.thread = cpu->tenures.items[i].thread;
		turn.to_ns = MIN(cpu->tenures.items[i].until_ns, to_ns);
		/* A thread can seem to be ahead of itself only where the kernel left a switch out.
		 */
		if (turn.thread != waiter && turn.to_ns > turn.from_ns)
			TRY(handler.handle(handler.context, &turn));
		turn.from_ns = turn.to_ns;
	}
	return NULL;
}

static struct error *turns_in_queues(const struct model *model, const struct wait *wait,
				     uint64_t from_ns, uint64_t to_ns, struct turn_handler handler)
{
	uint32_t waiter = departure_of(model, wait)->thread;
	const struct thread *thread = model_thread(model, waiter);

	for (size_t i = array_lower_bound(&thread->migrations, time_ns, from_ns + 1);
	     i < thread->migrations.count && thread->migrations.items[i].time_ns <= wait->ran_ns &&
	     from_ns < to_ns;
	     i++) {
		const struct migration *migration = &thread->migrations.items[i];
		uint64_t until_ns = MIN(migration->time_ns, to_ns);

		TRY(turns_on(model, waiter,
			     (struct turn){ .cpu = migration->from_cpu, .from_ns = from_ns },
			     until_ns, handler));
		from_ns = until_ns;
	}
	if (!wait->arrival)
		return NULL;
	return turns_on(model, waiter,
			(struct turn){ .cpu = arrival_of(model, wait)->cpu, .from_ns = from_ns },
			to_ns, handler);
}

const struct throttle *throttle_before(const struct thread *thread, uint64_t time_ns,
				       uint64_t floor_ns)
{
	size_t count = array_lower_bound(&thread->throttles, from_ns, time_ns);

	return count && thread->throttles.items[count - 1].to_ns > floor_ns ?
		       &thread->throttles.items[count - 1] :
		       NULL;
}

struct error *turns_ahead(const struct model *model, const struct wait *wait, uint64_t from_ns,
			  uint64_t to_ns, struct turn_handler handler)
{
	const struct throttle *throttle = throttle_before(
		model_thread(model, departure_of(model, wait)->thread), to_ns, from_ns);

	if (!throttle)
		return turns_in_queues(model, wait, from_ns, to_ns, handler);

	struct turn held = { .raw_cgroup = throttle->raw_cgroup,
			     .from_ns = MAX(from_ns, throttle->from_ns),
			     .to_ns = MIN(to_ns, throttle->to_ns) };

	TRY(turns_in_queues(model, wait, from_ns, held.from_ns, handler));
	TRY(handler.handle(handler.context, &held));
	return turns_in_queues(model, wait, held.to_ns, to_ns, handler);
}
