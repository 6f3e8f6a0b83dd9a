#include "analysis/path.h"

#include "analysis/ahead.h"
#include "analysis/handoff.h"
#include "base/text.h"

#define CAUSE_TEXTS(kind, name, words) [CAUSE_##kind] = { name, words },
static const struct {
	const char *name, *words;
} texts[] = { CAUSE_KINDS(CAUSE_TEXTS) };

const char *cause_kind_name(enum cause_kind kind)
{
	return texts[kind].name;
}

const char *cause_kind_words(enum cause_kind kind)
{
	return texts[kind].words;
}

/* What counts as "just before" and "right after". */
#define MOMENT_NS 100000000ULL

bool wait_was_cut_off(const struct model *model, const struct wait *wait)
{
	const struct arrival *arrival = arrival_of(model, wait);

	if (!wait->arrival)
		return true;
	/* Ctrl-C reaches the target a moment before it ends the recording. */
	return model->stop_reason == STOP_SIGNAL && model->target == TARGET_COMMAND &&
	       arrival->source == WAKE_TASK && !thread_is_recorded(model, arrival->waker) &&
	       wait->woken_ns + MOMENT_NS > model->end_ns &&
	       wait->woken_ns - wait->left_ns > MOMENT_NS;
}

enum cause_kind wait_cause(const struct model *model, const struct wait *wait)
{
	const struct departure *departure = departure_of(model, wait);
	const struct arrival *arrival = arrival_of(model, wait);

	if (departure->state == STATE_UNKNOWN)
		return CAUSE_UNKNOWN;
	if (departure->state == STATE_STOPPED)
		return CAUSE_STOPPED;
	/* Most of an fsync on ext4 is a plain wait for the journal's thread. */
	if (departure->state == STATE_IO_WAIT || arrival->source == WAKE_BLOCK ||
	    (arrival->waker &&
	     text_starts_with(model_thread(model, arrival->waker)->name, "jbd2/")))
		return CAUSE_DISK;
	if (wait_was_cut_off(model, wait))
		return departure->kind == WAIT_SLEEP ? CAUSE_TIMER : CAUSE_UNKNOWN;
	switch (arrival->source) {
	case WAKE_TASK:
		return thread_is_recorded(model, arrival->waker) ? CAUSE_CPU : CAUSE_EXTERNAL;
	case WAKE_TIMER:
		/* It was waiting for a holder that could not be told, and not for the time to pass.
		 */
		return departure->kind == WAIT_GIL ? CAUSE_UNKNOWN : CAUSE_TIMER;
	case WAKE_NETWORK:
		return CAUSE_NETWORK;
	case WAKE_NONE:
		return CAUSE_UNKNOWN;
	default:
		if (departure->kind == WAIT_SOCKET)
			return CAUSE_NETWORK;
		return departure->kind == WAIT_FILE && arrival->source == WAKE_DEVICE ?
			       CAUSE_DISK :
			       CAUSE_EXTERNAL;
	}
}

/* A thread that the walk is on, or will return to at `limit_ns` of the level above. */
struct level {
	uint32_t thread, via;
	uint64_t limit_ns;
	bool is_exact;
};

struct visit {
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
};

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
		walk->visits[hop->thread].depth = hop->depth;
		via = hop->previous;
	}
	return NULL;
}

static const struct hop *hop_in_chain(const struct walk *walk, uint32_t thread)
{
	uint32_t depth = walk->visits[thread].depth;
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

static struct error *follow(struct walk *walk, const struct wait *wait, struct handoff handoff)
{
	struct level level = *array_last(&walk->levels);
	struct visit *visit = &walk->visits[level.thread];

	/* Threads that seem to wake each other in no time at all can come only from a faulty
	 * recording. */
	if (visit->followed_ns == walk->now_ns)
		return step_within_limit(walk, CAUSE_UNKNOWN, wait->left_ns, wait);
	visit->followed_ns = walk->now_ns;

	uint32_t via = set_add(walk->hops,
			       &(struct hop){ wait_object(walk->model, wait), level.via,
					      level.thread, departure_of(walk->model, wait)->stack,
					      wait_kind_of(walk->model, wait) });

	TRY_ALLOC(via);
	((struct hop *)set_item(walk->hops, via))->depth =
		level.via ? hop_at(walk->hops, level.via)->depth + 1 : 1;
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

	if (kind == CAUSE_CPU)
		return follow(walk, wait, handoff_judge(model, thread, wait, level->limit_ns));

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

static struct error *advance(struct walk *walk)
{
	uint32_t number = array_last(&walk->levels)->thread;
	const struct thread *thread = model_thread(walk->model, number);
	size_t *before = &walk->visits[number].waits_before;

	if (walk->now_ns <= thread->first_ns)
		return explain_birth(walk, thread);
	if (walk->now_ns > thread->last_ns)
		return step_within_limit(walk, CAUSE_UNKNOWN, thread->last_ns, NULL);
	while (*before && thread->waits.items[*before - 1].left_ns >= walk->now_ns)
		--*before;

	const struct wait *wait = *before ? &thread->waits.items[*before - 1] : NULL;

	if (!wait || wait->ran_ns < walk->now_ns)
		return step_within_limit(walk, CAUSE_CPU, wait ? wait->ran_ns : thread->first_ns,
					 NULL);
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

struct error *path_walk(const struct model *model, const struct subject *subject, struct set *hops,
			struct step_handler handler)
{
	CLEANUP(walk_free)
	struct walk walk = {
		model,		subject,
		hops,		handler,
		subject->to_ns, .visits = calloc(model->threads.count + 1, sizeof(*walk.visits)),
	};

	TRY_ALLOC(walk.visits &&
		  array_push(&walk.levels,
			     (struct level){ subject->thread, .limit_ns = subject->from_ns }));
	if (subject->last_thread)
		TRY_ALLOC(array_push(
			&walk.levels,
			(struct level){ subject->last_thread,
					.limit_ns = MAX(subject->exit_ns, subject->from_ns),
					.is_exact = true }));
	array_for_each(thread, &model->threads)
		walk.visits[thread_number(model, thread)].waits_before = thread->waits.count;
	while (walk.levels.count) {
		if (walk.now_ns <= array_last(&walk.levels)->limit_ns)
			walk.levels.count--;
		else
			TRY(advance(&walk));
	}
	return NULL;
}
