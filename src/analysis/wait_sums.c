#include "analysis/wait_sums.h"

#include "analysis/causes.h"
#include "base/text.h"

enum {
	IDLE_PERCENT_OF_LIFE = 90,
	/* A wait holds a command up if this part of it is on the critical path. */
	ON_PATH_PERCENT = 10,
};

/* Where a thread waits, whoever wakes it. */
struct place {
	uint32_t thread, stack;

	uint64_t ns, on_path_ns;
};

const char *wake_source_name(enum wake_source source)
{
	static const char *const names[] = {
		[WAKE_TASK] = "task",	[WAKE_TIMER] = "timer",	  [WAKE_NETWORK] = "network",
		[WAKE_BLOCK] = "block", [WAKE_DEVICE] = "device", [WAKE_RCU] = "rcu",
	};

	return names[source];
}

static struct place place_of(const struct model *model, uint32_t thread, uint32_t stack)
{
	return (struct place){ thread, stack_skip(&model->stacks, stack, FRAME_KERNEL) };
}

static void add_path_time(const struct model *model, struct set *places, uint32_t thread,
			  uint32_t stack, uint64_t ns)
{
	struct place key = place_of(model, thread, stack);
	uint32_t number = set_find(places, &key);

	if (number)
		((struct place *)set_item(places, number))->on_path_ns += ns;
}

static struct error *mark_path(const struct model *model, struct set *places)
{
	CLEANUP(explanation_free) struct explanation explanation = { 0 };

	/* A recording too short to have a path has nothing on it. */
	if (!model->command_thread ||
	    failed(explain(model, &(struct subject_options){ 0 }, &explanation)))
		return NULL;

	AUTO_FREE uint64_t *hop_ns = calloc(explanation.hops.count + 1, sizeof(*hop_ns));

	TRY_ALLOC(hop_ns);
	for (size_t i = 0; i < explanation.causes.count; i++) {
		const struct cause *cause = cause_at(&explanation, i);

		hop_ns[cause->via] += cause->ns;
		if (cause->is_blocked)
			add_path_time(model, places, cause->thread, cause->stack, cause->ns);
	}
	for (uint32_t via = (uint32_t)explanation.hops.count; via; via--) {
		const struct hop *hop = hop_at(&explanation.hops, via);

		hop_ns[hop->previous] += hop_ns[via];
		add_path_time(model, places, hop->thread, hop->stack, hop_ns[via]);
	}
	return NULL;
}

/* Programs build locks of their own on conditions and polls, as PostgreSQL does for rows. */
static bool is_inside_a_lock(const struct stack_table *stacks, uint32_t stack)
{
	enum {
		FRAMES_READ = 8
	};

	stack = stack_lead(stacks, stack);
	for (int i = 0; stack && i < FRAMES_READ; i++, stack = stack_caller(stacks, stack)) {
		const char *name = stack_frame(stacks, stack)->function;

		if (name && (strstr(name, "Lock") || text_ends_with(name, "_lock") ||
			     text_ends_with(name, "::lock")))
			return true;
	}
	return false;
}

/* A worker is idle when it waits for work, and nobody is waiting for it. */
static bool is_idle(const struct model *model, const struct wait_sum *sum,
		    const struct place *place)
{
	const struct thread *thread = model_thread(model, sum->thread);

	if (place->on_path_ns >= place->ns / 100 * ON_PATH_PERCENT && place->on_path_ns)
		return false;
	/* The command itself is no worker, even where the path passes by its waits. */
	if (model->command_thread && thread->tid == model->command_pid)
		return false;
	switch (sum->kind) {
	case WAIT_CONDVAR:
	case WAIT_POLL:
	case WAIT_SIGNAL:
		return !is_inside_a_lock(&model->stacks, sum->stack);
	case WAIT_SOCKET:
		if (sum->object && text_starts_with(sum->object, "tcp on "))
			return true;
		/* fall through */
	case WAIT_SEMAPHORE:
	case WAIT_FUTEX:
	case WAIT_SLEEP:
	case WAIT_PIPE:
	case WAIT_OTHER:
		return place->ns >=
		       (thread->last_ns - thread->first_ns) / 100 * IDLE_PERCENT_OF_LIFE;
	default:
		return false;
	}
}

static struct error *add_wait(const struct model *model, const struct wait *wait, struct set *sums)
{
	const struct departure *departure = departure_of(model, wait);
	const struct arrival *arrival = arrival_of(model, wait);
	struct wait_sum *sum =
		set_put(sums, &(struct wait_sum){ wait_object(model, wait), departure->thread,
						  departure->stack, arrival->waker,
						  model_stack(model, arrival->raw_stack),
						  wait_kind_of(model, wait), arrival->source });

	TRY_ALLOC(sum);
	sum->count++;
	sum->ns += wait_ns(wait);
	sum->max_ns = MAX(sum->max_ns, wait_ns(wait));
	sum->delay_ns += wait->ran_ns - wait->woken_ns;
	sum->inferred_ns += departure->is_inferred ? wait_ns(wait) : 0;
	return NULL;
}

static struct error *mark_idle(const struct model *model, struct set *sums)
{
	CLEANUP(set_free) struct set places = SET_KEYED(struct place, ns);

	for (uint32_t number = 1; number <= sums->count; number++) {
		const struct wait_sum *sum = set_item(sums, number);
		struct place key = place_of(model, sum->thread, sum->stack),
			     *place = set_put(&places, &key);

		TRY_ALLOC(place);
		place->ns += sum->ns;
	}
	TRY(mark_path(model, &places));
	for (uint32_t number = 1; number <= sums->count; number++) {
		struct wait_sum *sum = set_item(sums, number);
		struct place key = place_of(model, sum->thread, sum->stack);

		sum->is_idle = is_idle(model, sum, set_item(&places, set_find(&places, &key)));
	}
	return NULL;
}

static struct error *merge(const struct filter *filter, struct wait_sum part, struct set *sums)
{
	part.stack = filter_stack(filter, part.stack);
	part.waker_stack = filter_stack(filter, part.waker_stack);

	struct wait_sum *sum = set_put(sums, &part);

	TRY_ALLOC(sum);
	sum->is_idle = part.is_idle && (sum->is_idle || !sum->count);
	sum->count += part.count;
	sum->ns += part.ns;
	sum->max_ns = MAX(sum->max_ns, part.max_ns);
	sum->delay_ns += part.delay_ns;
	sum->inferred_ns += part.inferred_ns;
	return NULL;
}

static int idle_last_then_larger(const void *left, const void *right)
{
	const struct wait_sum *a = left, *b = right;

	if (a->is_idle != b->is_idle)
		return COMPARE(a->is_idle, b->is_idle);
	return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->thread, b->thread);
}

struct error *sum_waits(const struct model *model, const struct filter *filter, struct set *sums)
{
	CLEANUP(set_free) struct set with_stacks = EMPTY_WAIT_SUMS;

	array_for_each(thread, &model->threads) {
		if (!filter_takes_thread(filter, thread))
			continue;
		array_for_each(wait, &thread->waits)
			if (filter_takes_wait(filter, model, wait))
				TRY(add_wait(model, wait, &with_stacks));
	}
	TRY(mark_idle(model, &with_stacks));
	for (uint32_t number = 1; number <= with_stacks.count; number++)
		TRY(merge(filter, *(struct wait_sum *)set_item(&with_stacks, number), sums));
	set_sort(sums, idle_last_then_larger);
	return NULL;
}
