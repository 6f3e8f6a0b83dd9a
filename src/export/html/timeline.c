#include "export/html/timeline.h"

#include "export/html/lanes.h"
#include "export/html/layer.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

enum {
	COUNTERS_MAX = 12,
	COUNTER_STEPS = 1000,
	PATH_PIECES = 20000,
	TRACK_PIECES = 32000,
	ARROWS_MAX = 4000,
};

struct counter {
	const char *name;
	double sums[COUNTER_STEPS]; /* of value times time */
	struct counter_value latest;
};

/* The row of the story that time belongs to. */
struct belonging {
	uint32_t thread, stack, kind;

	uint32_t row; /* from 1, or 0 if it is not listed */
};

struct timeline {
	const struct model *model;
	const struct story *story;
	struct progress *progress;
	uint64_t from_ns, to_ns;
	struct lanes lanes;
	struct set belongings;
	struct layer path, tracks, arrows;
	ARRAY(struct counter) counters;

	/* Of the current track. Both are empty if it is left out. */
	uint32_t lane;
	struct counter *counter;
};

struct error *unless_missing(struct error *err)
{
	if (err && err->code == ENOMEM)
		return err;
	error_free(err);
	return NULL;
}

static struct error *add_piece(struct timeline *timeline, struct layer *layer,
			       const struct slice *slice, uint32_t lane, uint32_t tag)
{
	uint64_t from_ns = MAX(slice->from_ns, timeline->from_ns);
	uint64_t to_ns = MIN(slice->to_ns, timeline->to_ns);

	progress_step(timeline->progress);
	if (from_ns >= to_ns)
		return NULL;
	return layer_add(layer, (struct piece){ .kind = slice->kind,
						.lane = lane,
						.tag = (uint16_t)tag,
						.from_ns = from_ns - timeline->from_ns,
						.to_ns = to_ns - timeline->from_ns,
						.name = slice->name,
						.stack = slice->stack });
}

/* A slice does not say who woke it, so of causes that differ only in that the largest stands. */
static struct error *learn_rows(struct timeline *timeline)
{
	const struct explanation *explanation = timeline->story->explanation;

	for (size_t i = explanation->causes.count; i--;) {
		const struct cause *cause = cause_at(explanation, i);
		struct belonging *belonging =
			set_put(&timeline->belongings,
				&(struct belonging){ cause->thread, cause->stack, cause->kind });

		TRY_ALLOC(belonging);
		belonging->row = story_row_of(timeline->story, i);
	}
	return NULL;
}

static uint32_t row_of(const struct timeline *timeline, uint32_t thread, uint32_t stack,
		       enum cause_kind kind)
{
	uint32_t number =
		set_find(&timeline->belongings, &(struct belonging){ thread, stack, kind });

	return number ? ((struct belonging *)set_item(&timeline->belongings, number))->row : 0;
}

/* Each moment goes to the nearest sample, so that a cause can be found within a long run. */
static struct error *add_run(struct timeline *timeline, const struct slice *run)
{
	const struct model *model = timeline->model;
	const struct thread *thread = model_thread(model, run->thread);
	const struct sample *samples = thread->samples.items;
	size_t first = array_lower_bound(&thread->samples, time_ns, run->from_ns), i = first;
	struct slice part = *run;
	uint32_t lane = timeline->lanes.of_thread[run->thread], row = 0;

	for (; i < thread->samples.count && samples[i].time_ns < run->to_ns; i++) {
		uint32_t stack = model_stack(model, samples[i].raw_stack);
		uint32_t next_row = row_of(timeline, run->thread, stack, CAUSE_CPU);

		if (i > first && next_row == row) {
			part.stack = stack_common_outer(&model->stacks, part.stack, stack);
			continue;
		}
		if (i > first) {
			part.to_ns = samples[i].time_ns -
				     (samples[i].time_ns - samples[i - 1].time_ns + 1) / 2;
			TRY(add_piece(timeline, &timeline->path, &part, lane, row));
			part.from_ns = part.to_ns;
		}
		part.stack = stack;
		row = next_row;
	}
	if (i == first) {
		/* Most short runs hold no sample, and their causes come from those around them. */
		bool borrows = thread->samples.count &&
			       run->to_ns - run->from_ns < 2 * model->sample_period_ns;
		uint32_t raw = borrows ? samples[MIN(i, thread->samples.count - 1)].raw_stack : 0;

		row = row_of(timeline, run->thread, model_stack(model, raw), CAUSE_CPU);
	}
	part.to_ns = run->to_ns;
	return add_piece(timeline, &timeline->path, &part, lane, row);
}

static struct error *on_path_slice(void *context, const struct slice *slice)
{
	struct timeline *timeline = context;
	enum cause_kind kind = CAUSE_KIND_COUNT - 1;

	while (kind && slice->kind != cause_kind_name(kind))
		kind--;
	if (kind == CAUSE_CPU)
		return add_run(timeline, slice);
	return add_piece(timeline, &timeline->path, slice, timeline->lanes.of_thread[slice->thread],
			 row_of(timeline, slice->thread, slice->stack, kind));
}

static struct error *on_path_arrow(void *context, const struct arrow *arrow)
{
	struct timeline *timeline = context;
	uint32_t from = timeline->lanes.of_thread[arrow->from_thread];
	uint32_t to = timeline->lanes.of_thread[arrow->to_thread];
	uint64_t at_ns = arrow->time_ns - timeline->from_ns;

	if (from == to || at_ns > timeline->arrows.span_ns)
		return NULL;
	return layer_add(&timeline->arrows, (struct piece){ .kind = arrow->kind,
							    .lane = from,
							    .tag = (uint16_t)to,
							    .from_ns = at_ns,
							    .to_ns = at_ns });
}

static uint64_t step_ns(const struct timeline *timeline)
{
	return (timeline->to_ns - timeline->from_ns) / COUNTER_STEPS + 1;
}

static struct error *on_value(void *context, const struct counter_value *value)
{
	struct timeline *timeline = context;
	struct counter *counter = timeline->counter;
	uint64_t width_ns = step_ns(timeline), end_ns = MIN(value->time_ns, timeline->to_ns);

	if (!counter)
		return NULL;
	for (uint64_t at_ns = MAX(counter->latest.time_ns, timeline->from_ns); at_ns < end_ns;) {
		size_t step = (at_ns - timeline->from_ns) / width_ns;
		uint64_t until_ns = MIN(end_ns, timeline->from_ns + (step + 1) * width_ns);

		counter->sums[step] += counter->latest.value * (double)(until_ns - at_ns);
		at_ns = until_ns;
	}
	counter->latest = *value;
	return NULL;
}

static void end_track(struct timeline *timeline)
{
	failed(on_value(timeline, &(struct counter_value){ timeline->to_ns }));
	timeline->counter = NULL;
	timeline->lane = 0;
}

static struct error *on_track(void *context, const struct track *track)
{
	struct timeline *timeline = context;

	end_track(timeline);
	if (!track->is_counter)
		return lanes_place(&timeline->lanes, track, &timeline->lane);
	if (timeline->counters.count == COUNTERS_MAX) {
		timeline->lanes.tracks_left_out++;
		return NULL;
	}
	TRY_ALLOC(array_push(&timeline->counters, (struct counter){ track->name }));
	timeline->counter = array_last(&timeline->counters);
	return NULL;
}

static struct error *on_slice(void *context, const struct slice *slice)
{
	struct timeline *timeline = context;

	return timeline->lane ? add_piece(timeline, &timeline->tracks, slice, timeline->lane, 0) :
				NULL;
}

static void write_layer(struct page *page, const char *key, const struct layer *layer)
{
	fprintf(page->out,
		",\"%s\":{\"slices\":%" PRIu64 ",\"dropped\":%" PRIu64 ",\"grain_ns\":%" PRIu64
		",\"pieces\":[",
		key, layer->slices, layer->dropped, (uint64_t)1 << layer->grain_log2);
	for (size_t i = 0; i < layer->pieces.count; i++) {
		const struct piece *piece = layer_piece(layer, i);
		uint32_t kind = page_text(page, piece->kind), name = page_text(page, piece->name);

		fprintf(page->out, "%s[%u,%u,%u,%u,%u,%" PRIu64 ",%" PRIu64, i ? "," : "",
			piece->lane, piece->tag, kind, name, page_stack(page, piece->stack),
			piece->from_ns, piece->to_ns - piece->from_ns);
		if (piece->count > 1)
			fprintf(page->out, ",%" PRIu64 ",%" PRIu64, piece->ns, piece->count);
		putc(']', page->out);
	}
	fputs("]}", page->out);
}

static void write_counters(struct page *page, const struct timeline *timeline)
{
	uint64_t width_ns = step_ns(timeline), span_ns = timeline->to_ns - timeline->from_ns;

	fprintf(page->out, ",\"step_ns\":%" PRIu64 ",\"counters\":[", width_ns);
	array_for_each(counter, &timeline->counters) {
		fputs(counter == timeline->counters.items ? "{\"name\":" : ",{\"name\":",
		      page->out);
		page_write_text(page, counter->name, LABEL_COLUMNS);
		fputs(",\"means\":[", page->out);
		for (size_t step = 0; step * width_ns < span_ns; step++) {
			double mean = counter->sums[step] /
				      (double)MIN(width_ns, span_ns - step * width_ns);

			fprintf(page->out, "%s%.4g", step ? "," : "", isfinite(mean) ? mean : 0);
		}
		fputs("]}", page->out);
	}
	putc(']', page->out);
}

static void timeline_free(struct timeline *timeline)
{
	lanes_free(&timeline->lanes);
	set_free(&timeline->belongings);
	layer_free(&timeline->path);
	layer_free(&timeline->tracks);
	layer_free(&timeline->arrows);
	array_free(&timeline->counters);
}

struct error *page_write_timeline(struct page *page, const struct export_request *request,
				  const struct view *const *list, const struct story *story)
{
	const struct subject *subject = &story->explanation->subject;
	uint64_t span_ns = subject->to_ns - subject->from_ns;
	CLEANUP(timeline_free)
	struct timeline timeline = {
		request->model,
		story,
		request->progress,
		subject->from_ns,
		subject->to_ns,
		.belongings = SET_KEYED(struct belonging, row),
		.path = EMPTY_LAYER(PATH_PIECES, span_ns),
		.tracks = EMPTY_LAYER(TRACK_PIECES, span_ns),
		.arrows = EMPTY_LAYER(ARROWS_MAX, span_ns),
	};
	struct track_sink path = { NULL, on_path_slice, NULL, on_path_arrow, &timeline };
	struct track_sink others = { on_track, on_slice, on_value, NULL, &timeline };

	progress_begin(request->progress, "drawing the timeline", 0);
	TRY(learn_rows(&timeline));
	TRY(lanes_choose(story->explanation, &request->options.filter, &timeline.lanes));
	for (; *list; list++) {
		if ((*list)->tracks && *list == view_find("path"))
			TRY((*list)->tracks(request->model, &request->options, &path));
		else if ((*list)->tracks && !failed(view_check_source(*list, request->model)))
			TRY(unless_missing(
				(*list)->tracks(request->model, &request->options, &others)));
		end_track(&timeline);
	}
	fprintf(page->out, "{\"start_ns\":%" PRIu64 ",\"span_ns\":%" PRIu64,
		subject->from_ns - MIN(subject->from_ns, recording_origin_ns(request->model)),
		span_ns);
	page_write_lanes(page, &timeline.lanes);
	write_layer(page, "path", &timeline.path);
	write_layer(page, "tracks", &timeline.tracks);
	write_layer(page, "arrows", &timeline.arrows);
	write_counters(page, &timeline);
	putc('}', page->out);
	return NULL;
}
