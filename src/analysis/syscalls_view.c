/* Single syscalls, longest first, and their sums by name. */
#include "analysis/views.h"
#include "base/units.h"
#include "wire/syscalls.h"

#include <inttypes.h>

enum {
	ERRNO_MAX = 4095,
	FIRST_RESTART_CODE = 512,
	LAST_RESTART_CODE = 516,
	NOT_SUPPORTED_CODE = 524,
};

struct chosen {
	ARRAY(const struct call *) calls;
};

static uint64_t ns_of(const struct call *call)
{
	return call->to_ns - call->from_ns;
}

static bool is_taken(const struct model *model, const struct filter *filter,
		     const struct call *call)
{
	return filter_takes_ns(filter, ns_of(call)) &&
	       filter_takes_thread(filter, model_thread(model, call->thread));
}

/* 0 if it did not fail, or has not yet. */
static int errno_of(const struct call *call)
{
	bool has_failed =
		!(call->flags & CALL_IN_PROGRESS) && call->result < 0 && call->result >= -ERRNO_MAX;

	return has_failed ? (int)-call->result : 0;
}

/* The program never sees these codes: the kernel makes the call again, or returns EINTR. */
static bool was_interrupted(const struct call *call)
{
	return errno_of(call) >= FIRST_RESTART_CODE && errno_of(call) <= LAST_RESTART_CODE;
}

/* NULL for a call that did not fail, and for a code without a name. */
static const char *errno_name(const struct call *call)
{
	static const char *const restarts[] = { "ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND",
						"ENOIOCTLCMD", "ERESTART_RESTARTBLOCK" };
	int code = errno_of(call);

	if (was_interrupted(call))
		return restarts[code - FIRST_RESTART_CODE];
	if (code == NOT_SUPPORTED_CODE)
		return "ENOTSUPP";
	return code ? strerrorname_np(code) : NULL;
}

/* NULL without memory. Equal names share a pointer. */
static const char *name_of(struct table *table, const struct call *call)
{
	return strings_add(&table->texts,
			   syscall_name(call->flags & CALL_COMPAT, call->number).text);
}

static int longer_first(const void *left, const void *right)
{
	const struct call *a = *(const struct call *const *)left;
	const struct call *b = *(const struct call *const *)right;

	return ns_of(a) != ns_of(b) ? COMPARE(ns_of(b), ns_of(a)) : COMPARE(a, b);
}

typedef struct error *add_row_function(struct table *table, const struct model *model,
				       const struct call *call, struct cell stack);

static struct error *add_rows(struct table *table, const struct model *model,
			      const struct view_options *options, add_row_function *add_row)
{
	AUTO_ARRAY struct chosen chosen = { 0 };

	array_for_each(call, &model->calls.list)
		if (is_taken(model, &options->filter, call))
			TRY_ALLOC(array_push(&chosen.calls, call));
	array_sort(&chosen.calls, longer_first);
	if (options->most_rows && chosen.calls.count > options->most_rows) {
		table->rows_left_out = chosen.calls.count - options->most_rows;
		chosen.calls.count = options->most_rows;
	}
	array_for_each(call, &chosen.calls) {
		uint32_t stack = filter_stack(&options->filter, call_stack(model, *call));

		TRY(add_row(table, model, *call, CELL_IF_KNOWN(STACK, stack)));
	}
	return NULL;
}

static struct cell part_cell(const struct call_split *split, uint64_t ns)
{
	return split->has_gap ? NULL_CELL : CELL(NS, ns);
}

static struct error *add_full_row(struct table *table, const struct model *model,
				  const struct call *call, struct cell stack)
{
	const char *name = name_of(table, call);
	struct call_split split = call_split(model, call);
	bool in_progress = call->flags & CALL_IN_PROGRESS;

	TRY_ALLOC(name);
	return TABLE_ADD(
		table, text_cell(name), CELL(THREAD, call->thread), stack, CELL(NS, ns_of(call)),
		in_progress || was_interrupted(call) ? NULL_CELL : CELL(NUMBER, call->result),
		text_cell(errno_name(call)),
		call->flags & CALL_BEGAN_EARLIER ?
			NULL_CELL :
			CELL(NS, call->from_ns - recording_origin_ns(model)),
		part_cell(&split, split.running_ns), part_cell(&split, split.queued_ns),
		part_cell(&split, split.blocked_ns), CELL(BOOL, in_progress));
}

static struct error *calls_table(const struct model *model, const struct view_options *options,
				 struct table **out)
{
	static const struct column columns[] = {
		{ "name" },	 { "thread" },	   { "stack" },	      { "ns" },
		{ "result" },	 { "errno" },	   { "start_ns" },    { "running_ns" },
		{ "queued_ns" }, { "blocked_ns" }, { "in_progress" },
	};

	TRY(TABLE_NEW(columns, out));
	return add_rows(*out, model, options, add_full_row);
}

/* NULL without memory. */
static const char *result_in_words(struct table *table, const struct call *call)
{
	if (call->flags & CALL_IN_PROGRESS)
		return "in progress";
	if (was_interrupted(call))
		return "interrupted";
	if (errno_name(call))
		return errno_name(call);
	/* No count is that large, so it is an address. */
	if (call->result >> 40 > 0)
		return strings_format(&table->texts, "%#" PRIx64, (uint64_t)call->result);
	return strings_format(&table->texts, "%" PRId64, call->result);
}

static struct error *add_brief_row(struct table *table, const struct model *model,
				   const struct call *call, struct cell stack)
{
	const char *name = name_of(table, call), *result = result_in_words(table, call);
	struct call_split split = call_split(model, call);

	if (result && call->flags & CALL_BEGAN_EARLIER)
		result = strings_format(&table->texts, "%s, began earlier", result);
	TRY_ALLOC(name && result);
	return TABLE_ADD(table, CELL(NS, ns_of(call)), part_cell(&split, split.running_ns),
			 part_cell(&split, split.queued_ns), part_cell(&split, split.blocked_ns),
			 text_cell(name), text_cell(result), CELL(THREAD, call->thread), stack);
}

static struct error *calls_digest(const struct model *model, const struct view_options *options,
				  struct table **out)
{
	static const struct column columns[] = {
		{ "ns", "time" },	   { "running_ns", "running" },
		{ "queued_ns", "queued" }, { "blocked_ns", "blocked" },
		{ "name", "call" },	   { "result", "result" },
		{ "thread", "thread" },	   { "stack", "stack" },
	};

	TRY(TABLE_NEW(columns, out));
	(*out)->title = "The longest calls";
	return add_rows(*out, model, options, add_brief_row);
}

/* What is left after the recorder's filter and the reader's. */
static struct filter combined_bounds(const struct calls *calls, const struct filter *filter)
{
	return (struct filter){
		.min_ns = MAX(calls->min_ns, filter->min_ns),
		.max_ns = calls->max_ns && filter->max_ns ? MIN(calls->max_ns, filter->max_ns) :
							    MAX(calls->max_ns, filter->max_ns),
	};
}

/* The sums are not of all calls, and must say so. NULL without memory. */
static const char *summary_title(struct table *table, const struct calls *calls,
				 const struct filter *filter)
{
	struct filter bounds = combined_bounds(calls, filter);
	bool wants_more = (filter->has_min && filter->min_ns < calls->min_ns) ||
			  (filter->max_ns && filter->max_ns < calls->min_ns) ||
			  (calls->max_ns && MAX(filter->min_ns, filter->max_ns) > calls->max_ns);
	char range[96] = "";

	if (bounds.max_ns && bounds.min_ns > bounds.max_ns)
		return "No calls of that length were recorded: record again with this --min and --max";
	if (bounds.max_ns)
		snprintf(range, sizeof(range), " of %s to %s", format_duration(bounds.min_ns).text,
			 format_duration(bounds.max_ns).text);
	else if (bounds.min_ns)
		snprintf(range, sizeof(range), " of %s or more",
			 format_duration(bounds.min_ns).text);
	return strings_format(
		&table->texts, "Calls%s%s%s, by name%s", calls->names ? " to " : "",
		calls->names ? calls->names : "", range,
		wants_more ? " (no others were recorded: record again with this --min and --max)" :
			     "");
}

struct name_sum {
	const char *name;
	uint64_t count, errors, ns, max_ns;
};

static int larger_first(const void *left, const void *right)
{
	const struct name_sum *a = left, *b = right;

	return a->ns != b->ns ? COMPARE(b->ns, a->ns) : strcmp(a->name, b->name);
}

static struct error *summary_table(const struct model *model, const struct view_options *options,
				   struct table **out)
{
	static const struct column columns[] = {
		{ "ns", "total" },	{ "max_ns", "longest" }, { "count", "calls" },
		{ "errors", "errors" }, { "name", "name" },
	};
	CLEANUP(set_free) struct set sums = SET_KEYED(struct name_sum, count);

	TRY(TABLE_NEW(columns, out));
	(*out)->title = summary_title(*out, &model->calls, &options->filter);
	TRY_ALLOC((*out)->title);
	array_for_each(call, &model->calls.list) {
		if (!is_taken(model, &options->filter, call))
			continue;

		const char *name = name_of(*out, call);
		struct name_sum *sum = name ? set_put(&sums, &(struct name_sum){ name }) : NULL;

		TRY_ALLOC(sum);
		sum->count++;
		sum->errors += errno_of(call) != 0;
		sum->ns += ns_of(call);
		sum->max_ns = MAX(sum->max_ns, ns_of(call));
	}
	set_sort(&sums, larger_first);
	for (uint32_t number = 1; number <= sums.count; number++) {
		const struct name_sum *sum = set_item(&sums, number);

		TRY(TABLE_ADD(*out, CELL(NS, sum->ns), CELL(NS, sum->max_ns),
			      CELL(COUNT, sum->count), CELL(COUNT, sum->errors),
			      text_cell(sum->name)));
	}
	return NULL;
}

static struct error *filter_record(const struct model *model, const struct view_options *options,
				   struct table **out)
{
	static const struct column columns[] = { { "min_ns" }, { "max_ns" }, { "names" } };
	struct filter bounds = combined_bounds(&model->calls, &options->filter);

	TRY(TABLE_NEW(columns, out));
	return TABLE_ADD(*out, CELL(NS, bounds.min_ns), CELL_IF_KNOWN(NS, bounds.max_ns),
			 text_cell(model->calls.names));
}

const struct view syscalls_view = {
	.name = "syscalls",
	.summary = "slow syscalls: their results, stacks and where their time went",
	.source = "syscalls",
	.table = calls_table,
	.digest = calls_digest,
	.sections = { { "summary", summary_table },
		      { "filter", filter_record, .is_record = true } },
};
