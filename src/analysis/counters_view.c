/* The series of perf counts that --counters recorded. */
#include "analysis/counter_tables.h"
#include "analysis/views.h"
#include "base/units.h"

extern const struct view counters_view;

static struct error *of_totals(const struct model *model,
			       struct error *(*tabulate)(const struct readings *, struct table **),
			       struct table **out)
{
	CLEANUP(readings_free) struct readings totals = { 0 };

	TRY(readings_sum(&model->readings, &totals));
	return tabulate(&totals, out);
}

static struct error *check_options(const struct view_options *options)
{
	const struct filter *filter = &options->filter;

	if (filter->pid || filter->tid || filter->has_min || filter->max_ns)
		return error_hint(
			error_new(
				"counters belong to whole targets, so --pid, --tid, --min and --max do not apply"),
			"record with -p PID,PID or -t TID,TID for a row each");
	return NULL;
}

static struct error *series(const struct model *model, const struct view_options *options,
			    struct table **out)
{
	TRY(check_options(options));
	return counter_rows(&model->readings, out);
}

static struct error *digest(const struct model *model, const struct view_options *options,
			    struct table **out)
{
	TRY(check_options(options));
	return options->lists_each ? counter_digest(&model->readings, out) :
				     of_totals(model, counter_digest, out);
}

static struct error *totals(const struct model *model, const struct view_options *options,
			    struct table **out)
{
	return of_totals(model, counter_rows, out);
}

static struct error *ratios(const struct model *model, const struct view_options *options,
			    struct table **out)
{
	return of_totals(model, counter_ratios, out);
}

static struct error *notes(const struct model *model, const struct view_options *options,
			   struct table **out)
{
	return of_totals(model, counter_notes, out);
}

/* The readings of one target and event, chained through `next`. Numbers are from 1. */
struct chain {
	const char *target, *event;
	uint32_t first, last;
};

/* A track shows the rate, since intervals differ in length. */
static struct error *emit_chain(const struct model *model, uint32_t first, const uint32_t *next,
				const struct track_sink *sink)
{
	const struct counter_reading *readings = model->readings.list.items;
	uint64_t end_ns = 0;

	TRY(emit_track(sink, (struct track){ readings[first - 1].track_name, .is_counter = true }));
	for (uint32_t number = first; number; number = next[number - 1]) {
		const struct counter_reading *reading = &readings[number - 1];
		uint64_t start_ns = model->start_ns + reading->start_ns;

		if (start_ns < end_ns)
			continue;
		end_ns = start_ns + reading->duration_ns;
		TRY(emit_value(
			sink, (struct counter_value){ start_ns, (double)(reading->value * NS_PER_S /
									 reading->duration_ns) }));
	}
	return NULL;
}

static struct error *tracks(const struct model *model, const struct view_options *options,
			    const struct track_sink *sink)
{
	CLEANUP(set_free) struct set chains = SET_KEYED(struct chain, first);
	AUTO_FREE uint32_t *next = calloc(model->readings.list.count + 1, sizeof(*next));

	TRY(view_check_source(&counters_view, model));
	TRY_ALLOC(next);
	for (uint32_t number = 1; number <= model->readings.list.count; number++) {
		const struct counter_reading *reading = &model->readings.list.items[number - 1];

		if (reading->status != COUNTER_OK || !reading->duration_ns)
			continue;

		struct chain *chain =
			set_put(&chains, &(struct chain){ reading->target, reading->event });

		TRY_ALLOC(chain);
		*(chain->last ? &next[chain->last - 1] : &chain->first) = number;
		chain->last = number;
	}
	for (uint32_t i = 1; i <= chains.count; i++)
		TRY(emit_chain(model, ((const struct chain *)set_item(&chains, i))->first, next,
			       sink));
	return NULL;
}

const struct view counters_view = {
	.name = "counters",
	.summary = "perf counters, as --counters recorded them; --each lists the series",
	.source = "counters",
	.table = series,
	.digest = digest,
	.tracks = tracks,
	.sections = { { "totals", totals },
		      { "ratios", ratios, .follows_rows = true },
		      { "notes", notes, .follows_rows = true } },
};
