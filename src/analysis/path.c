#include "analysis/path.h"

#include "analysis/ahead.h"
#include "analysis/handoff.h"
#include "analysis/stated.h"

/* A thread that the walk is on, or will return to at `limit_ns` of the level above. */
struct level {
	uint32_t thread, via;
	uint64_t limit_ns;
	bool is_exact;
	bool is_elsewhere; /* at other work, which the subject is queued behind */
};

struct visit {
	size_t round;	      /* the rest is valid only for this one of the walk's subjects */
	size_t causes_before; /* how many of its stated causes the walk has yet to pass */
	size_t waits_before;  /* how many of its waits began before the walk's time */
	uint64_t followed_ns; /* when a wait of it was last followed */
	uint32_t depth;	      /* of its hop in the chain, if it is still there */
};

struct walk {
	const struct model *model;
	const struct subject *subject;
	struct set *hops;
	struct step_handler handler;
	uint64_t now_ns;
	ARRAY(struct level) levels;
	ARRAY(uint32_t) chain; /* the hops of the top level, from the subject on */
	struct visit *visits;
	size_t round;
};

/* Set up on first use, so that a short span costs nothing for the threads that it never meets. */
static struct visit *visit_of(struct walk *walk, uint32_t number)
{
	const struct thread *thread = model_thread(walk->model, number);
	struct visit *visit = &walk->visits[number];

	if (visit->round == walk->round)
		return visit;
	*visit = (struct visit){
		walk->round,
		.waits_before = array_lower_bound(&thread->waits, left_ns, walk->now_ns),
	};
	if (walk->subject->kind == SUBJECT_SPANS)
		visit->causes_before =
			array_lower_bound(&thread->spans.causes, time_ns, walk->now_ns + 1);
	return visit;
}

static struct error *step_back(struct walk *walk, enum cause_kind kind, uint64_t from_ns,
			       const struct wait *wait)
{
	const struct level *level = array_last(&walk->levels);
	struct step step = { kind, level->thread, level->via, from_ns, walk->now_ns, .wait = wait };

	if (kind == CAUSE_THROTTLED)
		step.object = object_name(
			walk->model,
			throttle_before(model_thread(walk->model, level->thread), walk->now_ns, 0)
				->raw_cgroup);
	else if (wait && kind != CAUSE_RUNQUEUE)
		step.object = wait_object(walk->model, wait);
	walk->now_ns = from_ns;
	return walk->handler.handle(walk->handler.context, &step);
}

static struct error *step_within_limit(struct walk *walk, enum cause_kind kind, uint64_t from_ns,
				       const struct wait *wait)
{
	return step_back(walk, kind, MAX(from_ns, array_last(&walk->levels)->limit_ns), wait);
}

/* Makes `chain` spell out `via`. Hops that are in place already stay. */
static struct error *set_chain(struct walk *walk, uint32_t via)
{
	size_t known = walk->chain.count, depth = via ? hop_at(walk->hops, via)->depth : 0;

	TRY_ALLOC(array_reserve(&walk->chain, depth));
	walk->chain.count = depth;
	for (; depth && (depth > known || walk->chain.items[depth - 1] != via); depth--) {
		const struct hop *hop = hop_at(walk->hops, via);

		walk->chain.items[depth - 1] = via;
		visit_of(walk, hop->thread)->depth = hop->depth;
		via = hop->previous;
	}
	return NULL;
}

static const struct hop *hop_in_chain(struct walk *walk, uint32_t thread)
{
	uint32_t depth = visit_of(walk, thread)->depth;
	const struct hop *hop = depth && depth <= walk->chain.count ?
					hop_at(walk->hops, walk->chain.items[depth - 1]) :
					NULL;

	return hop && hop->thread == thread ? hop : NULL;
}

/* Puts the top level on a thread. If the chain has passed through it before, that loop is removed.
 */
static struct error *move_to(struct walk *walk, uint32_t thread, uint32_t via)
{
	struct level *level = array_last(&walk->levels);

	TRY(set_chain(walk, via));

	const struct hop *hop = hop_in_chain(walk, thread);

	level->thread = thread;
	level->via = hop ? hop->previous : via;
	return NULL;
}

static struct error *add_hop(struct walk *walk, struct hop hop, uint32_t *via)
{
	*via = set_add(walk->hops, &hop);
	TRY_ALLOC(*via);
	((struct hop *)set_item(walk->hops, *via))->depth =
		hop.previous ? hop_at(walk->hops, hop.previous)->depth + 1 : 1;
	return NULL;
}

static struct error *follow(struct walk *walk, const struct wait *wait, struct handoff handoff)
{
	struct level level = *array_last(&walk->levels);
	struct visit *visit = visit_of(walk, level.thread);

	/* Threads that seem to wake each other in no time at all can come only from a faulty
	 * recording. */
	if (visit->followed_ns == walk->now_ns)
		return step_within_limit(walk, CAUSE_UNKNOWN, wait->left_ns, wait);
	visit->followed_ns = walk->now_ns;

	uint32_t via;

	TRY(add_hop(walk,
		    (struct hop){ wait_object(walk->model, wait), level.via, level.thread,
				  departure_of(walk->model, wait)->stack,
				  wait_kind_of(walk->model, wait) },
		    &via));
	if (!handoff.stays) {
		level.limit_ns = MAX(level.limit_ns, handoff.limit_ns);
		level.is_exact |= handoff.is_exact;
		TRY_ALLOC(array_push(&walk->levels, level));
	}
	TRY(move_to(walk, handoff.thread, via));

	/* After the thread that ended a process has gone, the last one frees its memory. */
	uint32_t waker = arrival_of(walk->model, wait)->waker;
	uint64_t gone_ns = model_thread(walk->model, handoff.thread)->last_ns;

	if (waker == handoff.thread || !thread_is_recorded(walk->model, waker) ||
	    gone_ns >= walk->now_ns)
		return NULL;
	TRY_ALLOC(array_push(&walk->levels,
			     (struct level){ waker, via, MAX(gone_ns, level.limit_ns), true }));
	return NULL;
}

/*
 * The child that a wait which was cut off was for, or 0: the one that it names, or the youngest. A
 * wait on a pipe, a poll or a signal counts only if it began right after that child was started.
 */
static uint32_t awaited_child(const struct walk *walk, const struct thread *parent,
			      const struct wait *wait)
{
	enum {
		WAIT4 = 1 + 61
	};
	const struct model *model = walk->model;
	const struct departure *departure = departure_of(model, wait);
	int32_t named = departure->syscall == WAIT4 ? (int32_t)departure->arg0 : 0;
	uint64_t born_ns = 0;
	uint32_t child = 0;

	if (departure->kind != WAIT_CHILD && departure->kind != WAIT_PIPE &&
	    departure->kind != WAIT_POLL && departure->kind != WAIT_SIGNAL)
		return 0;
	array_for_each(thread, &model->threads) {
		uint32_t number = thread_number(model, thread);

		if (thread->origin == ORIGIN_OUTSIDE || thread->tid != thread->pid ||
		    thread->first_ns >= walk->now_ns || thread->last_ns < walk->now_ns ||
		    thread_parent_pid(model, number) != parent->pid)
			continue;
		if (named > 0 && thread->pid == (uint32_t)named)
			return number;
		if (model_thread(model, thread_first_life(model, number))->first_ns >= born_ns) {
			born_ns = model_thread(model, thread_first_life(model, number))->first_ns;
			child = number;
		}
	}
	return departure->kind == WAIT_CHILD || born_ns + MOMENT_NS >= wait->left_ns ? child : 0;
}

static struct error *explain_blocked(struct walk *walk, const struct thread *thread,
				     const struct wait *wait)
{
	const struct model *model = walk->model;
	const struct level *level = array_last(&walk->levels);
	enum cause_kind kind = wait_cause(model, wait);

	if (kind == CAUSE_CPU) {
		struct handoff handoff = handoff_judge(model, thread, wait, level->limit_ns);

		handoff.stays |=
			walk->levels.count == 1 && brought_span(model, walk->subject, thread, wait);
		return follow(walk, wait, handoff);
	}

	if (kind == CAUSE_UNKNOWN && wait_was_cut_off(model, wait)) {
		uint32_t owner = departure_of(model, wait)->owner;
		uint32_t awaited = owner ? owner : awaited_child(walk, thread, wait);

		/* In a deadlock, the chain ends where it would come round again. */
		TRY(set_chain(walk, level->via));
		if (awaited && !hop_in_chain(walk, awaited))
			return follow(walk, wait,
				      (struct handoff){ awaited, .limit_ns = wait->left_ns });
	}
	/* Such a wait would have ended no sooner, whatever the waiters above did meanwhile. */
	if ((kind == CAUSE_TIMER || kind == CAUSE_DISK || kind == CAUSE_NETWORK) &&
	    !level->is_exact)
		return step_back(walk, kind, MAX(wait->left_ns, walk->subject->from_ns), wait);
	return step_within_limit(walk, kind, wait->left_ns, wait);
}

static struct error *explain_runnable(struct walk *walk, const struct thread *thread,
				      const struct wait *wait)
{
	const struct throttle *throttle = throttle_before(thread, walk->now_ns, wait->woken_ns);

	if (!throttle || throttle->to_ns < walk->now_ns)
		return step_within_limit(walk, CAUSE_RUNQUEUE,
					 throttle ? throttle->to_ns : wait->woken_ns, wait);
	return step_within_limit(walk, CAUSE_THROTTLED, MAX(throttle->from_ns, wait->woken_ns),
				 wait);
}

static struct error *explain_birth(struct walk *walk, const struct thread *thread)
{
	if (thread_is_recorded(walk->model, thread->creator))
		return move_to(walk, thread->creator, array_last(&walk->levels)->via);
	return step_within_limit(walk, CAUSE_UNKNOWN, 0, NULL);
}

/*
 * From the cause to the effect the path is on this thread, whatever it does. Before that it is on
 * the cause's: for good if the work came from there, and otherwise as for a wait.
 */
static struct error *follow_stated(struct walk *walk, const struct stated_cause *stated)
{
	const struct spans *spans = &walk->model->spans;
	struct level here = *array_last(&walk->levels);
	struct stated_verdict verdict =
		stated_judge(walk->model, walk->subject, here.thread, stated, here.is_elsewhere);
	bool is_queue = verdict.role == STATED_QUEUE;
	uint32_t via, named = is_queue ? stated->effect : stated->cause;

	if (verdict.role == STATED_IGNORED)
		return NULL;
	TRY(add_hop(walk,
		    (struct hop){ label_at(spans, mark_at(spans, named)->label)->name, here.via,
				  is_queue ? stated->cause_thread : here.thread, verdict.stack,
				  is_queue ? WAIT_QUEUE : WAIT_STATED },
		    &via));
	if (!is_queue)
		TRY_ALLOC(array_push(&walk->levels,
				     (struct level){ here.thread, here.via,
						     MAX(here.limit_ns, verdict.since_ns), true,
						     here.is_elsewhere }));
	TRY(move_to(walk, stated->cause_thread, is_queue ? here.via : via));
	TRY_ALLOC(array_push(&walk->levels,
			     (struct level){ here.thread, is_queue ? via : here.via,
					     MAX(here.limit_ns, stated->cause_ns), true, true }));
	return NULL;
}

/* Of the causes that the thread stated just now, the last to happen is the one that held it up. */
static const struct stated_cause *take_stated(const struct walk *walk, const struct thread *thread,
					      struct visit *visit)
{
	const struct stated_cause *last = NULL;

	for (; visit->causes_before; visit->causes_before--) {
		const struct stated_cause *stated =
			&thread->spans.causes.items[visit->causes_before - 1];

		if (stated->time_ns < walk->now_ns)
			break;
		if (stated->time_ns == walk->now_ns &&
		    thread_is_recorded(walk->model, stated->cause_thread) &&
		    (!last || stated->cause_ns > last->cause_ns))
			last = stated;
	}
	return last;
}

static struct error *advance(struct walk *walk)
{
	uint32_t number = array_last(&walk->levels)->thread;
	const struct thread *thread = model_thread(walk->model, number);
	struct visit *visit = visit_of(walk, number);
	const struct stated_cause *stated = take_stated(walk, thread, visit);
	size_t *before = &visit->waits_before;
	/* A step on a CPU, or in a gap of the recording, stops at the next stated cause. */
	uint64_t stated_ns = visit->causes_before ?
				     thread->spans.causes.items[visit->causes_before - 1].time_ns :
				     0;

	if (stated)
		return follow_stated(walk, stated);
	if (walk->now_ns <= thread->first_ns)
		return explain_birth(walk, thread);
	if (walk->now_ns > thread->last_ns)
		return step_within_limit(walk, CAUSE_UNKNOWN, thread->last_ns, NULL);
	while (*before && thread->waits.items[*before - 1].left_ns >= walk->now_ns)
		--*before;

	const struct wait *wait = *before ? &thread->waits.items[*before - 1] : NULL;

	if (!wait || wait->ran_ns < walk->now_ns)
		return step_within_limit(walk, CAUSE_CPU,
					 MAX(stated_ns, wait ? wait->ran_ns : thread->first_ns),
					 NULL);
	if (stated_ns > wait->left_ns && departure_of(walk->model, wait)->state == STATE_UNKNOWN)
		return step_within_limit(walk, CAUSE_UNKNOWN, stated_ns, wait);
	if (wait->woken_ns < walk->now_ns)
		return explain_runnable(walk, thread, wait);
	return explain_blocked(walk, thread, wait);
}

static void walk_free(struct walk *walk)
{
	array_free(&walk->levels);
	array_free(&walk->chain);
	free(walk->visits);
}

static struct error *walk_init(struct walk *walk, const struct model *model, struct set *hops,
			       struct step_handler handler)
{
	*walk = (struct walk){ model, .hops = hops, .handler = handler,
			       .visits = calloc(model->threads.count + 1, sizeof(*walk->visits)) };
	TRY_ALLOC(walk->visits);
	return NULL;
}

static struct error *walk_subject(struct walk *walk, const struct subject *subject)
{
	walk->subject = subject;
	walk->now_ns = subject->to_ns;
	walk->chain.count = 0;
	walk->round++;
	TRY_ALLOC(array_push(&walk->levels,
			     (struct level){ subject->thread, .limit_ns = subject->from_ns }));
	if (subject->last_thread)
		TRY_ALLOC(array_push(
			&walk->levels,
			(struct level){ subject->last_thread,
					.limit_ns = MAX(subject->exit_ns, subject->from_ns),
					.is_exact = true }));
	while (walk->levels.count) {
		if (walk->now_ns <= array_last(&walk->levels)->limit_ns)
			walk->levels.count--;
		else
			TRY(advance(walk));
	}
	return NULL;
}

struct error *path_walk(const struct model *model, const struct subject *subject, struct set *hops,
			struct step_handler handler)
{
	CLEANUP(walk_free) struct walk walk = { 0 };

	TRY(walk_init(&walk, model, hops, handler));
	return walk_subject(&walk, subject);
}

struct error *path_walk_spans(const struct model *model, const struct timed_span *spans,
			      size_t count, struct set *hops, struct step_handler handler)
{
	CLEANUP(walk_free) struct walk walk = { 0 };
	struct subject subject;

	TRY(walk_init(&walk, model, hops, handler));
	for (size_t i = 0; i < count; i++) {
		subject = subject_of_span(model, &spans[i]);
		TRY(walk_subject(&walk, &subject));
	}
	return NULL;
}
