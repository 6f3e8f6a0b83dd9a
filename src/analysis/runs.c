#include "analysis/runs.h"

/* A thread's next run, which follows so many of its waits. */
struct cursor {
	uint64_t from_ns;
	uint32_t thread;
	size_t waits;
};

struct heap {
	ARRAY(struct cursor) cursors;
};

static bool is_earlier(const struct cursor *a, const struct cursor *b)
{
	return a->from_ns != b->from_ns ? a->from_ns < b->from_ns : a->thread < b->thread;
}

static void sift_down(struct heap *heap, size_t at)
{
	struct cursor *items = heap->cursors.items;

	for (size_t child; (child = 2 * at + 1) < heap->cursors.count; at = child) {
		struct cursor parent = items[at];

		child += child + 1 < heap->cursors.count &&
			 is_earlier(&items[child + 1], &items[child]);
		if (!is_earlier(&items[child], &parent))
			return;
		items[at] = items[child];
		items[child] = parent;
	}
}

/* A run with no switch at its start can be placed by the switch at its end, or by a sample. */
static uint32_t find_cpu(const struct model *model, struct run run, uint32_t fallback)
{
	const struct thread *thread = model_thread(model, run.thread);
	size_t sample = array_lower_bound(&thread->samples, time_ns, run.from_ns);

	if (sample < thread->samples.count && thread->samples.items[sample].time_ns <= run.to_ns &&
	    thread->samples.items[sample].cpu < CPUS_MAX)
		return thread->samples.items[sample].cpu;
	if (run.after == STATE_RUNNING) {
		run.thread = thread->successor;
		thread = model_thread(model, run.thread);
		run.to_ns = thread->waits.count ? thread->waits.items[0].left_ns : thread->last_ns;
	}
	array_for_each(cpu, &model->cpus) {
		size_t i = array_lower_bound(&cpu->tenures, until_ns, run.to_ns);

		for (; i < cpu->tenures.count && cpu->tenures.items[i].until_ns == run.to_ns; i++)
			if (cpu->tenures.items[i].thread == run.thread)
				return (uint32_t)(cpu - model->cpus.items);
	}
	return fallback;
}

static enum thread_state final_state(const struct thread *thread)
{
	if (thread->successor)
		return STATE_RUNNING;
	if (thread->is_dead)
		return STATE_DEAD;
	return thread->has_ended ? STATE_UNKNOWN : STATE_RUNNABLE;
}

/* `cpus` holds each thread's last CPU. */
static struct run run_at(const struct model *model, const struct cursor *cursor, uint32_t *cpus)
{
	const struct thread *thread = model_thread(model, cursor->thread);
	const struct wait *next =
		cursor->waits < thread->waits.count ? &thread->waits.items[cursor->waits] : NULL;
	struct run run = {
		.thread = cursor->thread,
		.from_ns = cursor->from_ns,
		.to_ns = MAX(cursor->from_ns, next ? next->left_ns : thread->last_ns),
		.before = cursor->waits ? &thread->waits.items[cursor->waits - 1] : NULL,
		.after = next ? departure_of(model, next)->state : final_state(thread),
	};

	if (run.before && run.before->arrival)
		run.cpu = arrival_of(model, run.before)->cpu;
	else if (!run.before && thread->began_by_exec)
		run.cpu = cpus[thread->creator];
	else
		run.cpu = find_cpu(model, run, cpus[run.thread]);
	cpus[run.thread] = run.cpu;
	return run;
}

struct error *runs_in_order(const struct model *model, const struct filter *filter,
			    struct run_handler handler)
{
	AUTO_ARRAY struct heap heap = { 0 };
	AUTO_FREE uint32_t *cpus = calloc(model->threads.count + 1, sizeof(*cpus));

	TRY_ALLOC(cpus);
	array_for_each(thread, &model->threads)
		if (filter_takes_thread(filter, thread))
			TRY_ALLOC(array_push(
				&heap.cursors,
				(struct cursor){ thread->first_ns, thread_number(model, thread) }));
	for (size_t i = heap.cursors.count / 2; i--;)
		sift_down(&heap, i);
	while (heap.cursors.count) {
		struct cursor *first = heap.cursors.items;
		const struct thread *thread = model_thread(model, first->thread);
		struct run run = run_at(model, first, cpus);
		bool is_last = first->waits == thread->waits.count;

		/* A wait that outlasts the recording has no run after it. */
		if (!is_last || !run.before || run.before->arrival || run.from_ns < run.to_ns ||
		    thread->is_dead)
			TRY(handler.handle(handler.context, &run));
		if (is_last)
			*first = heap.cursors.items[--heap.cursors.count];
		else
			first->from_ns = thread->waits.items[first->waits++].ran_ns;
		sift_down(&heap, 0);
	}
	return NULL;
}
