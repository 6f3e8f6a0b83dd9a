#include "analysis/locks.h"

#include "analysis/cpu_time.h"
#include "analysis/wait_sums.h"
#include "base/text.h"

/* Of a wait that outlasts more releases than twice this, only both ends get holders. */
enum {
	RELEASES_FOLLOWED = 32
};

/* A wait for a lock, or the release that ended one. */
struct lock_event {
	uint64_t time_ns;
	uint64_t held_since_ns; /* for a release: from when its thread is known to have held the
				   lock */
	const struct wait *wait;
	uint32_t lock;
	int32_t change; /* in the number of waiters */
};

struct lock_events {
	ARRAY(struct lock_event) list;
};

/* What a holder's runs are pooled by. */
struct section {
	uint32_t sum, release_stack;
};

struct search {
	const struct model *model;
	const struct filter *filter;
	struct contention *out;
	struct lock_events releases; /* by lock, then time */
	struct set sections;
	struct cpu_time cpu_time;
};

/* A condition, a barrier or a join is a wait for an event, and no contention. */
static bool is_for_lock(const struct model *model, const struct wait *wait)
{
	const struct departure *departure = departure_of(model, wait);

	switch (wait_kind_of(model, wait)) {
	case WAIT_MUTEX:
	case WAIT_RWLOCK:
	case WAIT_SEMAPHORE:
	case WAIT_FUTEX:
	case WAIT_FILE_LOCK:
	case WAIT_GIL:
		return state_is_blocked(departure->state);
	default:
		return false;
	}
}

static bool is_chosen(const struct model *model, uint32_t number, const char *choice)
{
	const struct object *lock = number ? object_at(&model->objects, number) : NULL;
	char *end;

	if (!choice)
		return true;
	if (!lock || !lock->name)
		return false;
	/* A C++ name may be given without its namespaces. */
	for (const char *name = lock->name; name;
	     name = strstr(name, "::") ? strstr(name, "::") + 2 : NULL)
		if (text_starts_with(name, choice) &&
		    (!name[strlen(choice)] || name[strlen(choice)] == '+'))
			return true;
	return lock->address && strtoull(choice, &end, 16) == lock->address && !*end;
}

static int by_lock_then_time(const void *left, const void *right)
{
	const struct lock_event *a = left, *b = right;

	if (a->lock != b->lock)
		return COMPARE(a->lock, b->lock);
	return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) :
					  COMPARE(a->change, b->change);
}

/*
 * After a mutex's release, threads take and drop it with no syscall until one blocks on it, at
 * `blocked_ns`, or the woken one runs. Only from then on does the next release tell who held it.
 */
static struct error *add_release(struct search *search, struct lock_event release,
				 uint64_t blocked_ns)
{
	const struct model *model = search->model;
	size_t count = search->releases.list.count;

	TRY_ALLOC(array_push(&search->releases.list, release));

	struct lock_event *added = &search->releases.list.items[count], *before = added - !!count;

	if (count && before->lock == release.lock &&
	    departure_of(model, release.wait)->kind == WAIT_MUTEX) {
		if (departure_of(model, before->wait)->thread ==
		    arrival_of(model, release.wait)->waker)
			blocked_ns = MIN(blocked_ns, before->wait->ran_ns);
		added->held_since_ns = MIN(blocked_ns, release.time_ns);
	}
	return NULL;
}

/* Crowds and releases count every thread's waits, whichever the filter shows. */
static struct error *survey(struct search *search, const char *choice)
{
	const struct model *model = search->model;
	AUTO_ARRAY struct lock_events events = { 0 };
	uint64_t blocked_ns = UINT64_MAX;

	array_for_each(thread, &model->threads)
		array_for_each(wait, &thread->waits) {
			uint32_t lock = departure_of(model, wait)->object;

			if (!lock || !is_for_lock(model, wait) || !is_chosen(model, lock, choice))
				continue;
			TRY_ALLOC(array_push(&events.list, (struct lock_event){ wait->left_ns, 0,
										wait, lock, 1 }));
			if (wait->arrival || thread->has_ended)
				TRY_ALLOC(array_push(
					&events.list,
					(struct lock_event){ MAX(wait->woken_ns, wait->left_ns + 1),
							     0, wait, lock, -1 }));
		}
	if (choice && !events.list.count)
		return error_hint(
			error_new("no thread waited for a lock called '%s'", choice),
			"without --lock, this lists the locks; `wallpath report waits` has conditions too");
	array_sort(&events.list, by_lock_then_time);
	array_for_each(event, &events.list) {
		struct crowd *crowd = &search->out->crowds[event->lock];

		crowd->waiters += (uint32_t)event->change;
		crowd->max_waiters = MAX(crowd->max_waiters, crowd->waiters);
		if (event->change > 0) {
			blocked_ns = MIN(blocked_ns, event->time_ns);
		} else if (arrival_of(model, event->wait)->waker) {
			TRY(add_release(search, *event, blocked_ns));
			blocked_ns = UINT64_MAX;
		}
	}
	return NULL;
}

static struct error *charge(struct search *search, struct holding key, uint64_t ns)
{
	if (!ns)
		return NULL;
	key.stack = filter_stack(search->filter, key.stack);

	struct holding *holding = set_put(&search->out->holdings, &key);

	TRY_ALLOC(holding);
	holding->ns += ns;
	return NULL;
}

static struct error *charge_cpu(void *context, struct cpu_owner owner, uint32_t stack, uint64_t ns)
{
	struct search *search = context;
	const struct section *section = set_item(&search->sections, owner.tag);
	bool borrows = !stack && section->release_stack && !search->filter->no_stacks;

	return charge(search,
		      (struct holding){ NULL, section->sum, owner.thread,
					borrows ? section->release_stack : stack,
					borrows ? HOLDER_RELEASING : HOLDER_RUNNING },
		      ns);
}

static uint64_t shared_ns(uint64_t from_ns, uint64_t to_ns, uint64_t other_from_ns,
			  uint64_t other_to_ns)
{
	to_ns = MIN(to_ns, other_to_ns);
	return to_ns - MIN(MAX(from_ns, other_from_ns), to_ns);
}

static struct error *charge_holder(struct search *search, struct section section, uint32_t number,
				   uint64_t from_ns, uint64_t to_ns)
{
	const struct model *model = search->model;
	const struct thread *holder = model_thread(model, number);
	struct cpu_owner owner = { number, set_add(&search->sections, &section) };
	uint64_t recorded_ns = holder->origin == ORIGIN_OUTSIDE ?
				       0 :
				       shared_ns(from_ns, to_ns, holder->first_ns, holder->last_ns);

	TRY_ALLOC(owner.tag);
	TRY(charge(search, (struct holding){ NULL, section.sum, number, 0, HOLDER_UNRECORDED },
		   to_ns - from_ns - recorded_ns));
	from_ns = MAX(from_ns, holder->first_ns);
	to_ns = from_ns + recorded_ns;
	for (size_t i = array_lower_bound(&holder->waits, ran_ns, from_ns + 1);
	     i < holder->waits.count && holder->waits.items[i].left_ns < to_ns; i++) {
		const struct wait *wait = &holder->waits.items[i];
		const struct departure *departure = departure_of(model, wait);
		struct holding blocked = { wait_object(model, wait),
					   section.sum,
					   number,
					   departure->stack,
					   state_is_blocked(departure->state) ? HOLDER_BLOCKED :
										HOLDER_UNRECORDED,
					   wait_kind_of(model, wait) };

		if (from_ns < wait->left_ns)
			TRY(cpu_time_add_run(&search->cpu_time, owner, from_ns, wait->left_ns));
		TRY(charge(search, blocked,
			   shared_ns(from_ns, to_ns, wait->left_ns, wait->woken_ns)));
		TRY(charge(search,
			   (struct holding){ NULL, section.sum, number, departure->stack,
					     HOLDER_RUNNABLE },
			   shared_ns(from_ns, to_ns, wait->woken_ns, wait->ran_ns)));
		from_ns = wait->ran_ns;
	}
	return from_ns < to_ns ? cpu_time_add_run(&search->cpu_time, owner, from_ns, to_ns) : NULL;
}

/* Up to a release, the lock was held by the thread that released it. */
static struct error *charge_release(struct search *search, uint32_t sum,
				    const struct lock_event *release, uint64_t from_ns)
{
	const struct model *model = search->model;
	const struct arrival *arrival = arrival_of(model, release->wait);

	if (release->held_since_ns > from_ns) {
		const struct departure *woken = departure_of(model, release[-1].wait);

		TRY(charge(search,
			   (struct holding){ NULL, sum, woken->thread, woken->stack, HOLDER_NEXT },
			   release->held_since_ns - from_ns));
		from_ns = release->held_since_ns;
	}
	return charge_holder(search,
			     (struct section){ sum, model_stack(model, arrival->raw_stack) },
			     arrival->waker, from_ns, release->time_ns);
}

static struct error *find_holders(struct search *search, uint32_t sum, const struct wait *wait)
{
	const struct model *model = search->model;
	const struct departure *departure = departure_of(model, wait);
	size_t first = array_lower_bound(&search->releases.list, lock, departure->object);
	const struct {
		const struct lock_event *items;
		size_t count;
	} own = { search->releases.list.count ? search->releases.list.items + first : NULL,
		  array_lower_bound(&search->releases.list, lock, departure->object + 1) - first };
	uint64_t from_ns = wait->left_ns;
	size_t start = array_lower_bound(&own, time_ns, from_ns + 1),
	       end = array_lower_bound(&own, time_ns, wait->woken_ns + 1);

	for (size_t i = start; i < end; i++) {
		if (i == start + RELEASES_FOLLOWED && end - i > RELEASES_FOLLOWED) {
			i = end - RELEASES_FOLLOWED;
			from_ns = own.items[i - 1].time_ns;
		}
		TRY(charge_release(search, sum, &own.items[i], from_ns));
		from_ns = own.items[i].time_ns;
	}

	/* A wait that timed out, or never ended, may have seen no release at all. */
	uint32_t owner = from_ns == wait->left_ns ? departure->owner : 0;

	return owner ? charge_holder(search, (struct section){ sum }, owner, from_ns,
				     wait->woken_ns) :
		       NULL;
}

static struct error *add_wait(struct search *search, const struct wait *wait)
{
	const struct departure *departure = departure_of(search->model, wait);
	const struct arrival *arrival = arrival_of(search->model, wait);
	uint32_t number =
		set_add(&search->out->sums,
			&(struct lock_sum){ departure->object, departure->thread,
					    filter_stack(search->filter, departure->stack),
					    departure->kind });
	uint64_t ns = wait_ns(wait);

	TRY_ALLOC(number);

	struct lock_sum *sum = set_item(&search->out->sums, number);

	sum->number = number;
	sum->min_ns = sum->count++ ? MIN(sum->min_ns, ns) : ns;
	sum->ns += ns;
	sum->last_ns = ns;
	sum->delay_ns += wait->ran_ns - wait->woken_ns;
	if (ns >= sum->max_ns) {
		sum->max_ns = ns;
		sum->max_at_ns = wait->left_ns;
	}
	sum->timeouts += arrival->source == WAKE_TIMER;
	if (arrival->requeued_to)
		sum->requeued_to = arrival->requeued_to;
	histogram_add(&sum->histogram, ns);
	return find_holders(search, number, wait);
}

/* A semaphore or a bare futex may as well be where a worker waits for work. */
static struct error *mark_idle(struct search *search)
{
	CLEANUP(set_free) struct set waits = EMPTY_WAIT_SUMS;
	CLEANUP(map_free) struct map idle = { 0 };

	for (uint32_t number = 1; number <= search->out->sums.count; number++) {
		struct lock_sum *sum = set_item(&search->out->sums, number);

		if (sum->kind != WAIT_SEMAPHORE && sum->kind != WAIT_FUTEX)
			continue;
		if (!waits.count) {
			TRY(sum_waits(search->model, search->filter, &waits));
			for (uint32_t i = 1; i <= waits.count; i++) {
				const struct wait_sum *wait = set_item(&waits, i);

				TRY_ALLOC(!wait->is_idle ||
					  map_put(&idle, (uint64_t)wait->thread << 32 | wait->stack,
						  1));
			}
		}
		sum->is_idle = map_get(&idle, (uint64_t)sum->thread << 32 | sum->stack);
	}
	return NULL;
}

static int larger_sum_first(const void *left, const void *right)
{
	const struct lock_sum *a = left, *b = right;

	if (a->is_idle != b->is_idle)
		return COMPARE(a->is_idle, b->is_idle);
	return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->number, b->number);
}

static int by_sum_then_size(const void *left, const void *right)
{
	const struct holding *a = left, *b = right;

	if (a->sum != b->sum)
		return COMPARE(a->sum, b->sum);
	return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->thread, b->thread);
}

static void search_free(struct search *search)
{
	array_free(&search->releases.list);
	set_free(&search->sections);
	cpu_time_free(&search->cpu_time);
}

struct error *contention_find(const struct model *model, const struct view_options *options,
			      struct contention *out)
{
	CLEANUP(search_free)
	struct search search = {
		model,
		&options->filter,
		out,
		.sections = SET_OF(struct section),
		.cpu_time = { model, charge_cpu, &search },
	};

	*out = (struct contention){ SET_KEYED(struct lock_sum, count),
				    SET_KEYED(struct holding, ns),
				    calloc(model->objects.all.count + 1, sizeof(*out->crowds)) };
	cpu_time_init(&search.cpu_time);
	TRY_ALLOC(out->crowds);
	TRY(survey(&search, options->lock));
	array_for_each(thread, &model->threads) {
		if (!filter_takes_thread(&options->filter, thread))
			continue;
		array_for_each(wait, &thread->waits)
			if (is_for_lock(model, wait) &&
			    filter_takes_ns(&options->filter, wait_ns(wait)) &&
			    is_chosen(model, departure_of(model, wait)->object, options->lock))
				TRY(add_wait(&search, wait));
	}
	TRY(cpu_time_finish(&search.cpu_time));
	TRY(mark_idle(&search));
	set_sort(&out->sums, larger_sum_first);
	set_sort(&out->holdings, by_sum_then_size);
	return NULL;
}

const struct holding *contention_holdings(const struct contention *contention,
					  const struct lock_sum *waits, size_t *count)
{
	const struct {
		const struct holding *items;
		size_t count;
	} all = { (const void *)contention->holdings.items, contention->holdings.count };
	size_t first = array_lower_bound(&all, sum, waits->number);

	*count = array_lower_bound(&all, sum, waits->number + 1) - first;
	return *count ? all.items + first : NULL;
}

void contention_free(struct contention *contention)
{
	set_free(&contention->sums);
	set_free(&contention->holdings);
	free(contention->crowds);
}
