#include "analysis/stated.h"

enum {
	/* A thread that acts on a cause within this much CPU time was spinning for it. */
	PROMPT_NS = 100000,
	PARENTS_MAX = 64,
};

/* Whether the effect lies in a span that was begun for the subject before the cause. */
static bool was_at_work(const struct model *model, const struct subject *subject, uint32_t thread,
			const struct stated_cause *stated)
{
	const struct mark *effect = mark_at(&model->spans, stated->effect);
	uint32_t number = stated->is_end && !effect->is_detached ? stated->effect : effect->parent;

	if (subject->spans.is_nested && thread == subject->spans.first_thread)
		return true;
	for (int depth = 0; number && depth < PARENTS_MAX; depth++) {
		const struct mark *span = mark_at(&model->spans, number);

		if (span->time_ns < stated->cause_ns)
			return span->time_ns >= subject->from_ns;
		number = span->parent;
	}
	return false;
}

static bool is_poll(const struct model *model, const struct wait *wait)
{
	return arrival_of(model, wait)->source == WAKE_TIMER;
}

/* The first of its polls or, for a spin, when it last blocked or began or ended a span. */
static uint64_t waiting_since_ns(const struct model *model, const struct subject *subject,
				 const struct thread *waiter, const struct stated_cause *stated,
				 uint32_t stack)
{
	const struct mark *cause = mark_at(&model->spans, stated->cause);
	size_t index = array_lower_bound(&waiter->spans.nestings, time_ns, stated->cause_ns);
	uint64_t since_ns =
		MAX(subject->from_ns, index ? waiter->spans.nestings.items[index - 1].time_ns : 0);
	uint64_t polled_ns = stated->cause_ns;

	for (size_t i = array_lower_bound(&waiter->waits, left_ns, stated->cause_ns);
	     i-- && waiter->waits.items[i].ran_ns > since_ns;) {
		const struct wait *wait = &waiter->waits.items[i];
		const struct departure *departure = departure_of(model, wait);

		if (departure->state == STATE_RUNNABLE)
			continue;
		if (!is_poll(model, wait) || (stack && departure->stack != stack) ||
		    polled_ns > wait->ran_ns + 10ULL * PROMPT_NS)
			return polled_ns < stated->cause_ns ? polled_ns : wait->ran_ns;
		polled_ns = wait->left_ns;
	}
	/* A spin looks like work, so it is taken to last no longer than the work that it awaited.
	 */
	if (polled_ns == stated->cause_ns && cause->time_ns < stated->cause_ns)
		return MAX(since_ns, cause->time_ns);
	return polled_ns < stated->cause_ns ? MAX(since_ns, polled_ns) : since_ns;
}

struct stated_verdict stated_judge(const struct model *model, const struct subject *subject,
				   uint32_t thread, const struct stated_cause *stated,
				   bool is_elsewhere)
{
	if (!is_elsewhere && !was_at_work(model, subject, thread, stated))
		return (struct stated_verdict){ STATED_QUEUE };

	const struct thread *waiter = model_thread(model, thread);
	uint64_t ran_ns = stated->time_ns - stated->cause_ns;
	uint32_t stack = 0;

	for (size_t i = array_lower_bound(&waiter->waits, ran_ns, stated->cause_ns + 1);
	     i < waiter->waits.count && waiter->waits.items[i].left_ns < stated->time_ns; i++) {
		const struct wait *wait = &waiter->waits.items[i];
		const struct departure *departure = departure_of(model, wait);
		bool covers_cause = wait->left_ns <= stated->cause_ns + PROMPT_NS;

		/* Where the cause's thread woke this one, the wait itself tells more. */
		if (departure->state == STATE_UNKNOWN ||
		    arrival_of(model, wait)->waker == stated->cause_thread)
			return (struct stated_verdict){ STATED_IGNORED };
		if (state_is_blocked(departure->state)) {
			/* Only a timer ends a poll. Any other wait had a cause of its own. */
			if (!covers_cause || !is_poll(model, wait))
				return (struct stated_verdict){ STATED_IGNORED };
			stack = departure->stack;
		}
		ran_ns -= MIN(ran_ns, MIN(wait->ran_ns, stated->time_ns) -
					      MAX(wait->left_ns, stated->cause_ns));
	}
	if (ran_ns > PROMPT_NS || stated->cause_thread == thread)
		return (struct stated_verdict){ STATED_IGNORED };
	return (struct stated_verdict){ STATED_AWAITED, stack,
					waiting_since_ns(model, subject, waiter, stated, stack) };
}

bool brought_span(const struct model *model, const struct subject *subject,
		  const struct thread *thread, const struct wait *wait)
{
	enum wait_kind kind = departure_of(model, wait)->kind;

	if (subject->kind != SUBJECT_SPANS || thread_number(model, thread) != subject->thread ||
	    arrival_of(model, wait)->waker != subject->spans.first_thread ||
	    subject->thread == subject->spans.first_thread || wait_is_for_lock(kind))
		return false;
	return array_lower_bound(&thread->spans.causes, time_ns, subject->from_ns) ==
	       array_lower_bound(&thread->spans.causes, time_ns, subject->to_ns + 1);
}
