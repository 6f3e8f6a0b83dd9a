/* How long threads waited for a CPU, and who had it. */
#include "analysis/ahead.h"
#include "analysis/cast.h"
#include "analysis/histogram.h"
#include "analysis/views.h"
#include "base/units.h"

enum {
	/* Without --min, delays this long are listed one by one. */
	LISTED_DELAY_NS = NS_PER_MS,
	DELAYS_LISTED_MAX = 10000,
	TURNS_LISTED_MAX = 512,
	DELAYS_SHOWN = 5,
};

struct rival {
	uint64_t thread;

	uint64_t ns, first_ns;
};

struct tally {
	const struct model *model;
	uint32_t thread;
	uint64_t count, ns, max_ns, throttled_ns;
	const char *cgroup;
	struct histogram histogram;
	struct set rivals;
};

struct tallies {
	ARRAY(struct tally) list;
};

static uint64_t delay_ns(const struct wait *wait)
{
	return wait->ran_ns - wait->woken_ns;
}

static struct error *add_turn(void *context, const struct turn *turn)
{
	struct tally *tally = context;

	if (turn->raw_cgroup) {
		tally->throttled_ns += turn->to_ns - turn->from_ns;
		tally->cgroup = object_name(tally->model, turn->raw_cgroup);
	}
	if (!turn->thread)
		return NULL;

	struct rival *rival = set_put(&tally->rivals, &(struct rival){ turn->thread });

	TRY_ALLOC(rival);
	rival->first_ns = rival->ns ? rival->first_ns : turn->from_ns;
	rival->ns += turn->to_ns - turn->from_ns;
	return NULL;
}

static struct error *add_delay(struct tally *tally, const struct wait *wait)
{
	tally->count++;
	tally->ns += delay_ns(wait);
	tally->max_ns = MAX(tally->max_ns, delay_ns(wait));
	histogram_add(&tally->histogram, delay_ns(wait));
	return turns_ahead(tally->model, wait, wait->woken_ns, wait->ran_ns,
			   (struct turn_handler){ add_turn, tally });
}

static int longer_rival_first(const void *left, const void *right)
{
	const struct rival *a = left, *b = right;

	return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->thread, b->thread);
}

static int longer_tally_first(const void *left, const void *right)
{
	const struct tally *a = left, *b = right;

	return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->thread, b->thread);
}

static void tally_free(struct tally *tally)
{
	set_free(&tally->rivals);
}

static void tallies_free(struct tallies *tallies)
{
	array_for_each(tally, &tallies->list)
		tally_free(tally);
	array_free(&tallies->list);
}

static struct tally empty_tally(const struct model *model, uint32_t thread)
{
	return (struct tally){ model, thread, .rivals = SET_KEYED(struct rival, ns) };
}

static struct error *tally_threads(const struct model *model, const struct filter *filter,
				   struct tallies *tallies)
{
	array_for_each(thread, &model->threads) {
		if (!filter_takes_thread(filter, thread))
			continue;
		TRY_ALLOC(array_push(&tallies->list,
				     empty_tally(model, thread_number(model, thread))));

		struct tally *tally = array_last(&tallies->list);

		array_for_each(wait, &thread->waits)
			if (delay_ns(wait) && filter_takes_ns(filter, delay_ns(wait)))
				TRY(add_delay(tally, wait));
		set_sort(&tally->rivals, longer_rival_first);
		tallies->list.count -= !tally->count;
	}
	array_sort(&tallies->list, longer_tally_first);
	return NULL;
}

static const struct column ahead_columns[] = {
	{ "thread", "thread" },
	{ "priority", "priority" },
	{ "start_ns", "from" },
	{ "ns", "time" },
};

/* The priority is the one that the task had when it next left a CPU. */
static struct error *add_ahead(struct table *table, const struct model *model, uint32_t number,
			       uint64_t from_ns, uint64_t ns)
{
	const struct thread *thread = model_thread(model, number);
	size_t known = array_lower_bound(&thread->priorities, time_ns, from_ns + ns + 1);

	return TABLE_ADD(table, CELL(THREAD, number),
			 thread->priorities.count ?
				 CELL(NUMBER, thread->priorities.items[MAX(known, 1) - 1].value) :
				 NULL_CELL,
			 CELL(NS, from_ns - recording_origin_ns(model)), CELL(NS, ns));
}

/* "cc1 (pid 4790) 92%", or the cgroup whose quota took more. */
static const char *describe_ahead(struct strings *texts, const struct tally *tally)
{
	const struct rival *first = tally->rivals.count ? set_item(&tally->rivals, 1) : NULL;
	CLEANUP(roster_free) struct roster roster = { 0 };
	struct cast cast = { 0 };
	uint64_t ns = 0;

	for (uint32_t number = 1; number <= tally->rivals.count; number++) {
		const struct rival *rival = set_item(&tally->rivals, number);
		uint32_t thread = (uint32_t)rival->thread;

		if (model_thread(tally->model, thread)->program !=
		    model_thread(tally->model, (uint32_t)first->thread)->program)
			continue;
		if (failed(cast_add(&roster, 0, &cast, tally->model, thread, rival->ns)))
			return NULL;
		ns += rival->ns;
	}
	if (tally->throttled_ns > ns)
		return strings_format(texts, "throttled by %s %s",
				      tally->cgroup ? tally->cgroup : "its cgroup",
				      format_share(tally->throttled_ns, tally->ns).text);

	const char *who = ns ? cast_text(texts, tally->model, &cast, true) : NULL;

	return who ? strings_format(texts, "%s %s", who, format_share(ns, tally->ns).text) :
		     "an idle CPU waking up";
}

static struct error *runqueue_table(const struct model *model, const struct view_options *options,
				    struct table **out)
{
	static const struct column columns[] = {
		{ "ns", "time" },	    { "count", "delays" },
		{ "max_ns", "longest" },    { "throttled_ns", "throttled" },
		{ "cgroup", "by" },	    { "thread", "thread" },
		{ "histogram", "lengths" }, { "ahead", "ahead" },
	};
	CLEANUP(tallies_free) struct tallies tallies = { 0 };

	TRY(tally_threads(model, &options->filter, &tallies));
	TRY(TABLE_NEW(columns, out));
	array_for_each(tally, &tallies.list) {
		AUTO(table) *histogram = NULL;
		AUTO(table) *ahead = NULL;

		TRY(histogram_table(&tally->histogram, &histogram));
		TRY(TABLE_NEW(ahead_columns, &ahead));
		for (uint32_t number = 1; number <= tally->rivals.count; number++) {
			const struct rival *rival = set_item(&tally->rivals, number);

			TRY(add_ahead(ahead, model, (uint32_t)rival->thread, rival->first_ns,
				      rival->ns));
		}
		TRY(TABLE_ADD(*out, CELL(NS, tally->ns), CELL(COUNT, tally->count),
			      CELL(NS, tally->max_ns), CELL(NS, tally->throttled_ns),
			      text_cell(tally->cgroup), CELL(THREAD, tally->thread),
			      TABLE_CELL(&histogram), TABLE_CELL(&ahead)));
	}
	return NULL;
}

static struct error *runqueue_digest(const struct model *model, const struct view_options *options,
				     struct table **out)
{
	static const struct column columns[] = {
		{ "ns", "time" },	{ "count", "delays" },	    { "max_ns", "longest" },
		{ "thread", "thread" }, { "histogram", "lengths" }, { "ahead", "mostly behind" },
	};
	CLEANUP(tallies_free) struct tallies tallies = { 0 };

	TRY(tally_threads(model, &options->filter, &tallies));
	TRY(TABLE_NEW(columns, out));
	array_for_each(tally, &tallies.list)
		TRY(TABLE_ADD(*out, CELL(NS, tally->ns), CELL(COUNT, tally->count),
			      CELL(NS, tally->max_ns), CELL(THREAD, tally->thread),
			      text_cell(histogram_sketch(&tally->histogram, &(*out)->texts)),
			      text_cell(describe_ahead(&(*out)->texts, tally))));
	return NULL;
}

/* The latest turns of one delay. */
struct recent_turns {
	struct turn turns[TURNS_LISTED_MAX];
	size_t count;
};

static struct error *remember_turn(void *context, const struct turn *turn)
{
	struct recent_turns *recent = context;

	if (turn->thread)
		recent->turns[recent->count++ % TURNS_LISTED_MAX] = *turn;
	return NULL;
}

static struct error *add_delay_row(const struct model *model, const struct filter *filter,
				   const struct wait *wait, struct table *table)
{
	const struct departure *departure = departure_of(model, wait);
	CLEANUP(tally_free) struct tally tally = empty_tally(model, departure->thread);
	struct recent_turns recent = { .count = 0 };
	AUTO(table) *ahead = NULL;

	TRY(add_delay(&tally, wait));
	set_sort(&tally.rivals, longer_rival_first);
	TRY(turns_ahead(model, wait, wait->woken_ns, wait->ran_ns,
			(struct turn_handler){ remember_turn, &recent }));
	TRY(TABLE_NEW(ahead_columns, &ahead));

	size_t omitted = recent.count - MIN(recent.count, TURNS_LISTED_MAX);

	for (size_t i = omitted; i < recent.count; i++) {
		const struct turn *turn = &recent.turns[i % TURNS_LISTED_MAX];

		TRY(add_ahead(ahead, model, turn->thread, turn->from_ns,
			      turn->to_ns - turn->from_ns));
	}
	return TABLE_ADD(
		table, CELL(NS, wait->woken_ns - recording_origin_ns(model)),
		CELL(NS, delay_ns(wait)),
		wait->arrival ? CELL(NUMBER, arrival_of(model, wait)->cpu) : NULL_CELL,
		CELL(THREAD, departure->thread), text_cell(describe_ahead(&table->texts, &tally)),
		CELL(STACK, filter_stack(filter, departure->stack)), CELL(NS, tally.throttled_ns),
		text_cell(tally.cgroup), TABLE_CELL(&ahead), CELL(COUNT, omitted));
}

static int longer_delay_first(const void *left, const void *right)
{
	const struct wait *a = *(const struct wait *const *)left,
			  *b = *(const struct wait *const *)right;

	return delay_ns(a) != delay_ns(b) ? COMPARE(delay_ns(b), delay_ns(a)) :
					    COMPARE(a->woken_ns, b->woken_ns);
}

static struct error *delays_table(const struct model *model, const struct view_options *options,
				  struct table **out)
{
	static const struct column columns[] = {
		{ "start_ns", "at" },
		{ "ns", "time" },
		{ "cpu", "CPU" },
		{ "thread", "thread" },
		{ "summary", "mostly behind" },
		{ "stack", "stack" },
		{ "throttled_ns", NULL },
		{ "cgroup", NULL },
		{ "ahead", NULL },
		{ "ahead_omitted", NULL },
	};
	struct filter filter = options->filter;
	AUTO_ARRAY ARRAY(const struct wait *) waits = { 0 };
	size_t most = DELAYS_LISTED_MAX;

	if (options->most_rows && options->most_rows != SIZE_MAX)
		most = options->lists_each ? options->most_rows : DELAYS_SHOWN;
	if (!filter.has_min)
		filter.min_ns = LISTED_DELAY_NS;
	array_for_each(thread, &model->threads) {
		if (!filter_takes_thread(&filter, thread))
			continue;
		array_for_each(wait, &thread->waits)
			if (delay_ns(wait) && filter_takes_ns(&filter, delay_ns(wait)))
				TRY_ALLOC(array_push(&waits, wait));
	}
	array_sort(&waits, longer_delay_first);
	TRY(TABLE_NEW(columns, out));
	(*out)->title = waits.count ? "The longest delays:" : NULL;
	(*out)->rows_left_out = waits.count - MIN(waits.count, most);
	for (size_t i = 0; i < MIN(waits.count, most); i++)
		TRY(add_delay_row(model, &filter, waits.items[i], *out));
	return NULL;
}

const struct view runqueue_view = {
	.name = "runqueue",
	.summary = "time spent waiting for a CPU, and who had it",
	.table = runqueue_table,
	.digest = runqueue_digest,
	.sections = { { "delays", delays_table, .follows_rows = true } },
};
