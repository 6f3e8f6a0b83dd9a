/* How long spans and epochs took, and what instants and counters there were. */
#include "analysis/spans_view.h"

#include <inttypes.h>

/* The marks of one kind and label. */
struct series {
	uint32_t kind, label;

	ARRAY(uint64_t) times;
	uint64_t count, total_ns, unfinished;
	int64_t least, most, last;
};

static void series_free(struct set *all)
{
	for (uint32_t number = 1; number <= all->count; number++)
		array_free(&((struct series *)set_item(all, number))->times);
	set_free(all);
}

static bool has_duration(const struct mark *mark)
{
	return mark->kind == MARK_SPAN || mark->kind == MARK_EPOCH;
}

static bool takes_mark(const struct model *model, const struct filter *filter,
		       const struct mark *mark)
{
	return filter_takes_thread(filter, model_thread(model, mark->thread)) &&
	       (!mark->end_thread || filter_takes_ns(filter, mark_ns(mark)));
}

static struct error *add_to_series(struct series *series, const struct mark *mark)
{
	if (mark->end_thread) {
		TRY_ALLOC(array_push(&series->times, mark_ns(mark)));
		series->total_ns += mark_ns(mark);
	} else if (has_duration(mark)) {
		/* The last epoch never ends. */
		series->unfinished += mark->kind == MARK_SPAN;
		return NULL;
	} else if (mark->kind == MARK_COUNTER) {
		series->least = series->count ? MIN(series->least, mark->value) : mark->value;
		series->most = series->count ? MAX(series->most, mark->value) : mark->value;
		series->last = mark->value;
	}
	series->count++;
	return NULL;
}

static int larger_series_first(const void *left, const void *right)
{
	const struct series *a = left, *b = right;

	if (a->total_ns != b->total_ns)
		return COMPARE(b->total_ns, a->total_ns);
	if (a->count != b->count)
		return COMPARE(b->count, a->count);
	return a->label != b->label ? COMPARE(a->label, b->label) : COMPARE(a->kind, b->kind);
}

static struct error *gather(const struct model *model, const struct filter *filter,
			    bool with_duration, struct set *all)
{
	array_for_each(mark, &model->spans.marks) {
		if (has_duration(mark) != with_duration || !takes_mark(model, filter, mark))
			continue;

		struct series *series = set_put(all, &(struct series){ mark->kind, mark->label });

		TRY_ALLOC(series);
		TRY(add_to_series(series, mark));
	}
	set_sort(all, larger_series_first);
	return NULL;
}

static int longer_first(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)right, *(const uint64_t *)left);
}

static struct cell percentile_cell(const struct series *series, size_t percent)
{
	return series->times.count ?
		       CELL(NS,
			    series->times.items[percentile_index(series->times.count, percent)]) :
		       NULL_CELL;
}

struct error *timed_spans_table(const struct model *model, const struct timed_span *spans,
				size_t count, struct table **out)
{
	static const struct column columns[] = {
		{ "ns", "time" },	{ "start_ns", "at" },	  { "scope", "scope" },
		{ "name", "name" },	{ "request", "request" }, { "thread", "thread" },
		{ "end_thread", NULL },
	};
	uint64_t origin_ns = recording_origin_ns(model);

	TRY(TABLE_NEW(columns, out));
	for (const struct timed_span *span = spans; span < spans + count; span++) {
		const struct mark *first = mark_at(&model->spans, span->first);
		const struct span_label *label = label_at(&model->spans, first->label);
		struct cell request = CELL_IF_KNOWN(NUMBER, first->request);

		if (first->request > INT64_MAX) {
			request = text_cell(
				strings_format(&(*out)->texts, "%" PRIu64, first->request));
			TRY_ALLOC(request.text);
		}
		TRY(TABLE_ADD(*out, CELL(NS, span->to_ns - span->from_ns),
			      CELL(NS, span->from_ns - MIN(origin_ns, span->from_ns)),
			      text_cell(label->scope), text_cell(label->name), request,
			      CELL(THREAD, first->thread),
			      CELL(THREAD, mark_at(&model->spans, span->last)->end_thread)));
	}
	return NULL;
}

static struct error *list_each(const struct model *model, const struct view_options *options,
			       struct table **out)
{
	AUTO_ARRAY ARRAY(struct timed_span) all = { 0 };

	array_for_each(mark, &model->spans.marks)
		if (mark->end_thread && takes_mark(model, &options->filter, mark))
			TRY_ALLOC(array_push(&all, timed_span_of(&model->spans, mark)));
	array_sort(&all, slower_span_first);

	size_t shown = options->most_rows ? MIN(all.count, options->most_rows) : all.count;

	TRY(timed_spans_table(model, all.items, shown, out));
	(*out)->rows_left_out = all.count - shown;
	return NULL;
}

static struct error *spans_table(const struct model *model, const struct view_options *options,
				 struct table **out)
{
	static const struct column columns[] = {
		{ "scope", "scope" },	{ "name", "name" },
		{ "kind", "kind" },	{ "count", "count" },
		{ "p50_ns", "median" }, { "p90_ns", "p90" },
		{ "p99_ns", "p99" },	{ "max_ns", "longest" },
		{ "ns", "total" },	{ "unfinished", "unfinished" },
	};
	CLEANUP(series_free) struct set all = SET_KEYED(struct series, times);

	if (options->lists_each)
		return list_each(model, options, out);
	TRY(gather(model, &options->filter, true, &all));
	TRY(TABLE_NEW(columns, out));
	if (!model->spans.events)
		(*out)->title =
			"The recording holds no spans. libwallpath or --span-function makes them.";
	for (uint32_t number = 1; number <= all.count; number++) {
		struct series *series = set_item(&all, number);
		const struct span_label *label = label_at(&model->spans, series->label);

		array_sort(&series->times, longer_first);
		TRY(TABLE_ADD(*out, text_cell(label->scope), text_cell(label->name),
			      text_cell(mark_kind_name(series->kind)), CELL(COUNT, series->count),
			      percentile_cell(series, 50), percentile_cell(series, 90),
			      percentile_cell(series, 99), percentile_cell(series, 100),
			      CELL(NS, series->total_ns), CELL(COUNT, series->unfinished)));
	}
	return NULL;
}

static struct error *marks_table(const struct model *model, const struct view_options *options,
				 struct table **out)
{
	static const struct column columns[] = {
		{ "scope", "scope" }, { "name", "name" }, { "kind", "kind" }, { "count", "count" },
		{ "min", "least" },   { "max", "most" },  { "last", "last" },
	};
	CLEANUP(series_free) struct set all = SET_KEYED(struct series, times);

	TRY(gather(model, &options->filter, false, &all));
	TRY(TABLE_NEW(columns, out));
	(*out)->title = all.count && !options->lists_each ? "Instants and counters" : NULL;
	for (uint32_t number = 1; number <= all.count; number++) {
		const struct series *series = set_item(&all, number);
		const struct span_label *label = label_at(&model->spans, series->label);
		enum cell_kind level = series->kind == MARK_COUNTER ? CELL_NUMBER : CELL_NULL;

		TRY(TABLE_ADD(*out, text_cell(label->scope), text_cell(label->name),
			      text_cell(mark_kind_name(series->kind)), CELL(COUNT, series->count),
			      { level, .number = series->least }, { level, .number = series->most },
			      { level, .number = series->last }));
	}
	return NULL;
}

const struct view spans_view = {
	.name = "spans",
	.summary = "percentiles of the application's spans and frames",
	.table = spans_table,
	.tracks = span_tracks,
	.sections = { { "marks", marks_table, .follows_rows = true } },
};
