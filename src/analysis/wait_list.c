#include "analysis/wait_list.h"

#include "analysis/wait_sums.h"
#include "base/units.h"

enum {
	LISTED_MAX = 500000
};

static const struct column columns[] = {
	{ "left_ns", "left at" }, { "woken_ns", NULL },	   { "ran_ns", NULL },
	{ "ns", "time" },	  { "delay_ns", "delay" }, { "left_cpu", "CPU" },
	{ "ran_cpu", "then" },	  { "thread", "thread" },  { "wait", "wait" },
	{ "object", "on" },	  { "stack", "stack" },	   { "woken_by", NULL },
	{ "waker", "waker" },	  { "waker_stack", NULL }, { "waker_wait", NULL },
};

/* The waker's last wait before it woke this one, or NULL. */
static const struct wait *last_wait_of_waker(const struct model *model, const struct wait *wait)
{
	uint32_t number = arrival_of(model, wait)->waker;

	if (!thread_is_recorded(model, number))
		return NULL;

	const struct thread *waker = model_thread(model, number);

	for (size_t i = array_lower_bound(&waker->waits, left_ns, wait->woken_ns); i--;)
		if (state_is_blocked(departure_of(model, &waker->waits.items[i])->state))
			return &waker->waits.items[i];
	return NULL;
}

/* Takes over `waker_wait`, which may be NULL. */
static struct error *add_row(const struct model *model, const struct filter *filter,
			     const struct wait *wait, struct table **waker_wait,
			     struct table *table)
{
	const struct departure *departure = departure_of(model, wait);
	const struct arrival *arrival = arrival_of(model, wait);
	uint64_t origin_ns = recording_origin_ns(model);
	uint32_t left_cpu = 0;
	bool has_left_cpu = wait_left_cpu(model, wait, &left_cpu), has_ended = wait->arrival;

	return TABLE_ADD(
		table, CELL(NS, wait->left_ns - origin_ns),
		arrival->source ? CELL(NS, wait->woken_ns - origin_ns) : NULL_CELL,
		has_ended ? CELL(NS, wait->ran_ns - origin_ns) : NULL_CELL, CELL(NS, wait_ns(wait)),
		arrival->source ? CELL(NS, wait->ran_ns - wait->woken_ns) : NULL_CELL,
		has_left_cpu ? CELL(NUMBER, left_cpu) : NULL_CELL,
		has_ended ? CELL(NUMBER, arrival->cpu) : NULL_CELL, CELL(THREAD, departure->thread),
		text_cell(wait_kind_name(wait_kind_of(model, wait))),
		text_cell(wait_object(model, wait)),
		CELL(STACK, filter_stack(filter, departure->stack)),
		text_cell(wake_source_name(arrival->source)), CELL_IF_KNOWN(THREAD, arrival->waker),
		CELL(STACK, filter_stack(filter, model_stack(model, arrival->raw_stack))),
		RECORD_CELL(waker_wait));
}

static struct error *add_wait(const struct model *model, const struct filter *filter,
			      const struct wait *wait, struct table *table)
{
	const struct wait *before = last_wait_of_waker(model, wait);
	AUTO(table) *waker_wait = NULL;
	AUTO(table) *none = NULL;

	if (before) {
		TRY(TABLE_NEW(columns, &waker_wait));
		TRY(add_row(model, filter, before, &none, waker_wait));
	}
	return add_row(model, filter, wait, &waker_wait, table);
}

static int longer_first(const void *left, const void *right)
{
	const struct wait *a = *(const struct wait *const *)left,
			  *b = *(const struct wait *const *)right;

	return wait_ns(a) != wait_ns(b) ? COMPARE(wait_ns(b), wait_ns(a)) :
					  COMPARE(a->left_ns, b->left_ns);
}

struct error *wait_list_table(const struct model *model, const struct view_options *options,
			      struct table **out)
{
	AUTO_ARRAY ARRAY(const struct wait *) waits = { 0 };

	array_for_each(thread, &model->threads) {
		if (!filter_takes_thread(&options->filter, thread))
			continue;
		array_for_each(wait, &thread->waits)
			if (filter_takes_wait(&options->filter, model, wait))
				TRY_ALLOC(array_push(&waits, wait));
	}

	size_t listed = options->most_rows ? MIN(waits.count, options->most_rows) : waits.count;

	if (listed > LISTED_MAX)
		return error_hint(error_new("there are %s waits, and --each lists at most %s",
					    format_count(listed).text,
					    format_count(LISTED_MAX).text),
				  "choose fewer with --min, --max, --pid or --tid");
	array_sort(&waits, longer_first);
	TRY(TABLE_NEW(columns, out));
	(*out)->rows_left_out = waits.count - listed;
	for (size_t i = 0; i < listed; i++)
		TRY(add_wait(model, &options->filter, waits.items[i], *out));
	return NULL;
}
