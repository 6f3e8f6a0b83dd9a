#include "analysis/span_choice.h"

#include "base/text.h"

#include <inttypes.h>

enum {
	SLOW_SHARE = 100,   /* one in so many */
	TYPICAL_SHARE = 10, /* likewise */
	TYPICAL_MAX = 2000,
};

bool subject_is_spans(const struct model *model, const struct subject_options *options)
{
	if (options->span || options->slowest || options->request)
		return true;
	if (model->target != TARGET_LIBRARY || options->tid)
		return false;
	array_for_each(mark, &model->spans.marks)
		if (mark->end_thread && mark_ns(mark))
			return true;
	return false;
}

/* NAME, or SCOPE:NAME. A name may have colons of its own. */
static bool label_matches(const struct span_label *label, const char *wanted)
{
	size_t length = strlen(label->scope);

	return text_equal(label->name, wanted) ||
	       (text_starts_with(wanted, label->scope) && wanted[length] == ':' &&
		text_equal(wanted + length + 1, label->name));
}

static bool is_in_reach(const struct model *model, const struct subject_options *options,
			const struct mark *mark)
{
	uint64_t origin_ns = recording_origin_ns(model);

	return mark->end_thread && (!options->request || mark->request == options->request) &&
	       (!options->from_ns || mark->time_ns >= origin_ns + options->from_ns) &&
	       (!options->to_ns || mark->end_ns <= origin_ns + options->to_ns) &&
	       (!options->tid || model_thread(model, mark->thread)->tid == options->tid ||
		model_thread(model, mark->end_thread)->tid == options->tid);
}

/* The label with the most time. One that repeats comes before one that wraps the whole run. */
static struct error *guess_label(const struct model *model, const struct subject_options *options,
				 bool *is_wanted)
{
	AUTO_FREE struct total {
		uint64_t ns, count;
	} *totals = calloc(model->spans.labels.count + 1, sizeof(*totals));
	uint32_t best = 0;

	TRY_ALLOC(totals);
	array_for_each(mark, &model->spans.marks)
		if (is_in_reach(model, options, mark)) {
			totals[mark->label].ns += mark_ns(mark);
			totals[mark->label].count++;
		}
	for (uint32_t label = 1; label <= model->spans.labels.count; label++) {
		int repeats = COMPARE(totals[label].count > 1, totals[best].count > 1);

		if (repeats > 0 || (!repeats && totals[label].ns > totals[best].ns))
			best = label;
	}
	is_wanted[best] = true;
	return NULL;
}

static struct error *explain_absence(const struct model *model,
				     const struct subject_options *options)
{
	const char *nearest = NULL, *wanted = options->span;
	bool is_known = false;

	if (!model->spans.events)
		return error_hint(
			error_new("the recording holds no spans"),
			"mark them with libwallpath, or record with --span-function BINARY:SYMBOL");
	for (uint32_t number = 1; wanted && number <= model->spans.labels.count; number++) {
		const struct span_label *label = label_at(&model->spans, number);

		is_known |= label_matches(label, wanted);
		if (!nearest || text_distance(label->name, wanted) < text_distance(nearest, wanted))
			nearest = label->name;
	}

	char request[40] = "";

	if (options->request)
		snprintf(request, sizeof(request), " of request %" PRIu64, options->request);

	struct error *err = error_new("the recording holds no finished span%s%s%s%s%s%s",
				      wanted ? " '" : "", wanted ? wanted : "", wanted ? "'" : "",
				      request, options->tid ? " on that thread" : "",
				      options->from_ns || options->to_ns ? " in that range" : "");

	if (!is_known && nearest && text_distance(nearest, wanted) <= 2)
		return error_hint(err, "did you mean '%s'? `wallpath report spans` lists them",
				  nearest);
	return error_hint(err, "`wallpath report spans%s` lists them",
			  options->request ? " --each" : "");
}

int slower_span_first(const void *left, const void *right)
{
	const struct timed_span *a = left, *b = right;
	int order = COMPARE(b->to_ns - b->from_ns, a->to_ns - a->from_ns);

	return order ? order : COMPARE(a->first, b->first);
}

/* A request lasts from the first begin of its spans to their last end. */
static void join_request(struct span_choice *choice)
{
	struct timed_span whole = choice->all.items[0];

	array_for_each(span, &choice->all)
		if (span->to_ns > whole.to_ns) {
			whole.to_ns = span->to_ns;
			whole.last = span->last;
		}
	choice->all.items[0] = whole;
	choice->all.count = 1;
}

/* None is typical if the subject takes in the median. */
static void choose_typical(struct span_choice *choice)
{
	size_t count = choice->all.count, median = percentile_index(count, 50);
	size_t reach = MIN(count / TYPICAL_SHARE, TYPICAL_MAX) / 2;

	if (median < choice->slow_count)
		return;
	reach = MIN(reach, median - choice->slow_count);
	choice->typical_first = median - reach;
	choice->typical_count = 2 * reach + 1;
}

struct error *spans_choose(const struct model *model, const struct subject_options *options,
			   struct span_choice *out)
{
	const struct spans *spans = &model->spans;
	AUTO_FREE bool *is_wanted = calloc(spans->labels.count + 1, sizeof(*is_wanted));

	*out = (struct span_choice){ .name_was_guessed = !options->span && !options->request };
	TRY_ALLOC(is_wanted);
	if (out->name_was_guessed)
		TRY(guess_label(model, options, is_wanted));
	else
		for (uint32_t label = 1; label <= spans->labels.count; label++)
			is_wanted[label] = !options->span ||
					   label_matches(label_at(spans, label), options->span);
	array_for_each(mark, &spans->marks)
		if (is_wanted[mark->label] && is_in_reach(model, options, mark))
			TRY_ALLOC(array_push(&out->all, timed_span_of(spans, mark)));
	if (!out->all.count)
		return explain_absence(model, options);
	if (options->request && !options->span)
		join_request(out);
	array_sort(&out->all, slower_span_first);
	if (out->all.items[0].from_ns == out->all.items[0].to_ns)
		return error_new("there is nothing to explain: those spans took no time");
	if (options->slowest)
		out->slow_count = MIN(options->slowest, out->all.count);
	else
		out->slow_count =
			options->request ? out->all.count : howmany(out->all.count, SLOW_SHARE);
	choose_typical(out);
	return NULL;
}

struct subject subject_of_span(const struct model *model, const struct timed_span *span)
{
	const struct mark *first = mark_at(&model->spans, span->first);

	return (struct subject){
		.kind = SUBJECT_SPANS,
		.thread = mark_at(&model->spans, span->last)->end_thread,
		.from_ns = span->from_ns,
		.to_ns = span->to_ns,
		.spans = { .first_thread = first->thread,
			   .is_nested = span->first == span->last && !first->is_detached,
			   .name = label_at(&model->spans, first->label)->name,
			   .count = 1,
			   .total = 1 },
	};
}

struct subject subject_of_choice(const struct model *model, const struct subject_options *options,
				 const struct span_choice *choice)
{
	struct subject subject = subject_of_span(model, &choice->all.items[0]);

	subject.spans.count = choice->slow_count;
	subject.spans.total = choice->all.count;
	subject.spans.request = options->request;
	return subject;
}

void span_choice_free(struct span_choice *choice)
{
	array_free(&choice->all);
}
