#include "base/text.h"
#include "model/build.h"
#include "wire/syscalls.h"

static struct error *add_filter(struct model *model, const struct event_syscall_filter *event)
{
	struct calls *calls = &model->calls;

	calls->are_recorded = true;
	calls->min_ns = MIN(event->min_ns, INT64_MAX);
	calls->max_ns = MIN(event->max_ns, INT64_MAX);
	calls->names = event->names.size ? model_text(model, event->names) : NULL;
	TRY_ALLOC(calls->names || !event->names.size);
	return NULL;
}

static void add_stack(struct model *model, const struct event_syscall_stack *event)
{
	uint32_t number = find_thread(model, event->thread);
	uint32_t stack = count_stack(model, event->stack);

	if (number)
		model_thread(model, number)->pending_call_stack = stack;
}

static bool is_successful_exec(const struct call *call)
{
	const char *name = syscall_known_name(call->flags & CALL_COMPAT, call->number);

	return name && !call->result && !(call->flags & CALL_IN_PROGRESS) &&
	       text_starts_with(name, "execve");
}

static struct error *add_call(struct model *model, uint64_t time_ns,
			      const struct event_syscall *event)
{
	struct call call = {
		.to_ns = time_ns - MIN(event->ended_ago_ns, time_ns),
		.result = event->result,
		.thread = find_thread(model, event->thread),
		.number = (int32_t)event->number,
		.flags = (uint32_t)event->flags,
	};

	if (!thread_is_recorded(model, call.thread))
		return NULL;
	call.from_ns = call.to_ns - MIN(event->ns, call.to_ns);
	if (model_thread(model, call.thread)->began_by_exec && is_successful_exec(&call))
		call.thread = model_thread(model, call.thread)->creator;

	struct thread *thread = model_thread(model, call.thread);

	if (call.flags & CALL_HAS_STACK)
		call.raw_stack = thread->pending_call_stack;
	thread->pending_call_stack = 0;
	thread->has_unfinished_call = call.flags & CALL_IN_PROGRESS;
	TRY_ALLOC(array_push(&model->calls.list, call));
	return NULL;
}

struct error *calls_add(struct model *model, uint64_t time_ns, const struct event *event)
{
	if (event->type == EVENT_syscall_filter)
		return add_filter(model, &event->syscall_filter);
	if (event->type == EVENT_syscall)
		return add_call(model, time_ns, &event->syscall);
	add_stack(model, &event->syscall_stack);
	return NULL;
}

static bool was_asked_for(const struct calls *calls, const struct call *call)
{
	struct syscall_name name = syscall_name(call->flags & CALL_COMPAT, call->number);
	uint64_t ns = call->to_ns - call->from_ns;

	if (ns < calls->min_ns || (calls->max_ns && ns > calls->max_ns))
		return false;
	for (const char *at = calls->names; at && *at; at += *at == ',') {
		size_t length = strcspn(at, ",");

		if (length == strlen(name.text) && memcmp(at, name.text, length) == 0)
			return true;
		at += length;
	}
	return !calls->names;
}

/*
 * The recorder reports unfinished calls when it stops. If it never did, or the thread left the
 * target before, the thread's last wait still tells which call it was in.
 */
static struct error *add_call_of_last_wait(struct model *model, const struct thread *thread)
{
	if (!thread->waits.count || thread->has_unfinished_call || thread->is_dead ||
	    thread->successor || (model->stop_reason && !thread->has_ended))
		return NULL;

	const struct wait *wait = array_last(&thread->waits);
	const struct departure *departure = departure_of(model, wait);

	/* A thread stops on its way out of a call, whose number it still carries. */
	if (wait->arrival || !departure->syscall || departure->state == STATE_STOPPED)
		return NULL;

	struct call call = {
		.from_ns = wait->left_ns,
		.to_ns = wait->ran_ns,
		.thread = departure->thread,
		.number = (int32_t)(departure->syscall % SYSCALL_COMPAT) - 1,
		.flags = CALL_BEGAN_EARLIER | CALL_IN_PROGRESS |
			 (departure->syscall & SYSCALL_COMPAT ? CALL_COMPAT : 0),
	};

	if (was_asked_for(&model->calls, &call))
		TRY_ALLOC(array_push(&model->calls.list, call));
	return NULL;
}

struct error *calls_finish(struct model *model)
{
	if (model->calls.are_recorded)
		array_for_each(thread, &model->threads)
			TRY(add_call_of_last_wait(model, thread));
	return NULL;
}

static uint64_t overlap_ns(const struct call *call, uint64_t from_ns, uint64_t to_ns)
{
	from_ns = MAX(from_ns, call->from_ns);
	to_ns = MIN(to_ns, call->to_ns);
	return to_ns > from_ns ? to_ns - from_ns : 0;
}

static void add_waits(const struct model *model, uint32_t number, const struct call *call,
		      struct call_split *split)
{
	const struct thread *thread = model_thread(model, number);

	for (size_t i = array_lower_bound(&thread->waits, ran_ns, call->from_ns + 1);
	     i < thread->waits.count && thread->waits.items[i].left_ns < call->to_ns; i++) {
		const struct wait *wait = &thread->waits.items[i];

		split->has_gap |= departure_of(model, wait)->state == STATE_UNKNOWN;
		split->blocked_ns += overlap_ns(call, wait->left_ns, wait->woken_ns);
		split->queued_ns += overlap_ns(call, wait->woken_ns, wait->ran_ns);
	}
}

struct call_split call_split(const struct model *model, const struct call *call)
{
	uint32_t successor = model_thread(model, call->thread)->successor;
	struct call_split split = { 0 };

	add_waits(model, call->thread, call, &split);
	if (successor)
		add_waits(model, successor, call, &split);
	split.running_ns = call->to_ns - call->from_ns - split.blocked_ns - split.queued_ns;
	return split;
}

static uint32_t user_part(const struct model *model, uint32_t raw_stack)
{
	return stack_skip(&model->stacks, model_stack(model, raw_stack), FRAME_KERNEL);
}

/* The user stack does not change during a call, so any that was taken within it will do. */
uint32_t call_stack(const struct model *model, const struct call *call)
{
	const struct thread *thread = model_thread(model, call->thread);
	uint32_t stack = user_part(model, call->raw_stack);

	for (size_t i = array_lower_bound(&thread->waits, left_ns, call->from_ns);
	     !stack && i < thread->waits.count && thread->waits.items[i].left_ns < call->to_ns; i++)
		stack = user_part(model, departure_of(model, &thread->waits.items[i])->raw_stack);
	for (size_t i = array_lower_bound(&thread->samples, time_ns, call->from_ns);
	     !stack && i < thread->samples.count && thread->samples.items[i].time_ns < call->to_ns;
	     i++)
		stack = user_part(model, thread->samples.items[i].raw_stack);
	return stack;
}
