#include "analysis/subject.h"

#include "analysis/span_choice.h"
#include "base/units.h"

uint64_t recording_origin_ns(const struct model *model)
{
	return model->command_thread ? model_thread(model, model->command_thread)->first_ns :
				       model->start_ns;
}

static uint64_t overlap_ns(uint64_t from_ns, uint64_t to_ns, const struct subject *range)
{
	from_ns = MAX(from_ns, range->from_ns);
	to_ns = MIN(to_ns, range->to_ns);
	return to_ns > from_ns ? to_ns - from_ns : 0;
}

/* A thread is idle while it sleeps with no I/O under way. */
static uint64_t busy_ns(const struct model *model, const struct thread *thread,
			const struct subject *range)
{
	uint64_t ns = overlap_ns(thread->first_ns, thread->last_ns, range);

	array_for_each(wait, &thread->waits) {
		enum thread_state state = departure_of(model, wait)->state;

		if (state == STATE_SLEEPING || state == STATE_STOPPED || state == STATE_UNKNOWN)
			ns -= MIN(ns, overlap_ns(wait->left_ns, wait->woken_ns, range));
	}
	return ns;
}

static int busier_first(const void *left, const void *right)
{
	const struct busy_thread *a = left, *b = right;

	return a->busy_ns != b->busy_ns ? COMPARE(b->busy_ns, a->busy_ns) :
					  COMPARE(a->thread, b->thread);
}

/* Fits the subject to a thread's life, with all the programs that it ran. */
static void follow_thread(const struct model *model, uint32_t number, struct subject *subject)
{
	const struct thread *thread = model_thread(model, number);

	subject->from_ns = MAX(subject->from_ns,
			       model_thread(model, thread_first_life(model, number))->first_ns);
	while (thread->successor && thread->last_ns < subject->to_ns)
		thread = model_thread(model, thread->successor);
	subject->thread = thread_number(model, thread);
	subject->to_ns = MIN(subject->to_ns, thread->last_ns);
}

static struct error *choose_busiest(const struct model *model, struct subject *subject)
{
	AUTO_ARRAY ARRAY(struct busy_thread) candidates = { 0 };

	array_for_each(thread, &model->threads)
		if (thread->origin != ORIGIN_OUTSIDE &&
		    overlap_ns(thread->first_ns, thread->last_ns, subject))
			TRY_ALLOC(array_push(
				&candidates,
				(struct busy_thread){ thread_number(model, thread),
						      busy_ns(model, thread, subject) }));
	if (!candidates.count)
		return error_hint(error_new("the recording holds no thread of the target%s",
					    subject->is_part ? " in that range" : ""),
				  "`wallpath info` shows what it holds");
	array_sort(&candidates, busier_first);
	subject->kind = SUBJECT_BUSIEST_THREAD;
	subject->other_count = candidates.count - 1;
	for (size_t i = 0; i < MIN(subject->other_count, COUNT_OF(subject->others)); i++)
		subject->others[i] = candidates.items[i + 1];
	follow_thread(model, candidates.items[0].thread, subject);
	return NULL;
}

static struct error *choose_tid(const struct model *model, uint32_t tid, struct subject *subject)
{
	array_for_each(thread, &model->threads)
		if (thread->origin != ORIGIN_OUTSIDE && thread->tid == tid &&
		    overlap_ns(thread->first_ns, thread->last_ns, subject)) {
			subject->kind = SUBJECT_THREAD;
			follow_thread(model, thread_number(model, thread), subject);
			return NULL;
		}
	return error_hint(error_new("the recording holds no thread %u%s", tid,
				    subject->is_part ? " in that range" : ""),
			  "`wallpath info` lists its threads");
}

/* The last thread to die is often a bystander, so it ranks below the one that ended the process. */
static int rank_as_ending(const struct thread *thread, uint64_t end_ns, bool ended_by_group_exit)
{
	if (thread->ends_process)
		return 2;
	if (thread->tid != thread->pid)
		return 0;
	/* A main thread that called pthread_exit() ended nothing. */
	return thread->last_ns >= end_ns || ended_by_group_exit;
}

static void choose_command(const struct model *model, struct subject *subject)
{
	const struct thread *first = model_thread(model, model->command_thread), *last = first,
			    *ending = NULL;
	int best = -1;

	for (const struct thread *thread = first;
	     thread < model->threads.items + model->threads.count; thread++)
		if (thread->pid == first->pid && thread->origin != ORIGIN_OUTSIDE &&
		    thread->last_ns >= last->last_ns)
			last = thread;

	uint64_t end_ns = MIN(subject->to_ns, last->last_ns);

	array_for_each(thread, &model->threads) {
		bool is_final = thread->process == last->process && end_ns == last->last_ns;
		bool is_alive = thread->first_ns < end_ns && thread->last_ns >= end_ns;

		if (thread->pid != first->pid || thread->origin == ORIGIN_OUTSIDE ||
		    !(is_final || is_alive))
			continue;

		int rank = rank_as_ending(thread, end_ns, thread->exit_status & 0x7f);

		if (!is_final)
			rank = thread->tid == thread->pid;
		if (!ending || rank > best ||
		    (rank == best && thread->last_ns >= ending->last_ns)) {
			best = rank;
			ending = thread;
		}
	}
	if (!ending)
		ending = last;
	subject->thread = thread_number(model, ending);
	subject->to_ns = end_ns;
	subject->is_unfinished = !last->exit_ns;
	if (ending->last_ns < end_ns) {
		subject->last_thread = thread_number(model, last);
		subject->exit_ns = ending->last_ns;
	}
}

static struct error *choose_slowest_span(const struct model *model,
					 const struct subject_options *options, struct subject *out)
{
	CLEANUP(span_choice_free) struct span_choice choice = { 0 };

	TRY(spans_choose(model, options, &choice));
	*out = subject_of_choice(model, options, &choice);
	return NULL;
}

struct error *subject_choose(const struct model *model, const struct subject_options *options,
			     struct subject *out)
{
	uint64_t origin_ns = recording_origin_ns(model);

	if (subject_is_spans(model, options))
		return choose_slowest_span(model, options, out);
	*out = (struct subject){
		.from_ns = origin_ns + options->from_ns,
		.to_ns = options->to_ns ? MIN(origin_ns + options->to_ns, model->end_ns) :
					  model->end_ns,
		.is_part = options->from_ns || options->to_ns,
	};
	if (options->tid)
		TRY(choose_tid(model, options->tid, out));
	else if (model->command_thread)
		choose_command(model, out);
	else if (out->from_ns < out->to_ns || !out->is_part)
		TRY(choose_busiest(model, out));
	if (out->from_ns >= out->to_ns)
		return error_new(
			"there is nothing to explain%s: the recording lasts %s",
			out->is_part ? " in that range" : "",
			format_duration(model->end_ns - MIN(origin_ns, model->end_ns)).text);
	return NULL;
}
