/* Lays marks out on tracks, whose slices may not overlap. */
#include "analysis/spans_view.h"

enum {
	/* Past these, lanes are tried in turn, so that a crowd of open spans stays cheap. */
	LANES_SEARCHED = 64
};

struct lane {
	uint64_t free_ns;
	uint32_t first, last; /* its marks, which `next` links */
};

/* Marks that belong together. Those that overlap go on further lanes. */
struct band {
	uint32_t kind, thread, label, source;

	ARRAY(struct lane) lanes;
	size_t turn;
};

struct layout {
	const struct model *model;
	struct set bands;
	uint32_t *next;
};

static void layout_free(struct layout *layout)
{
	for (uint32_t number = 1; number <= layout->bands.count; number++)
		array_free(&((struct band *)set_item(&layout->bands, number))->lanes);
	set_free(&layout->bands);
	free(layout->next);
}

/* A slice cannot be empty, so an instant takes a nanosecond. */
static uint64_t end_ns_of(const struct model *model, const struct mark *mark)
{
	uint64_t end_ns = mark->end_thread ? mark->end_ns : 0;

	if (mark->kind == MARK_COUNTER)
		return mark->time_ns;
	if (mark->kind == MARK_SPAN && !mark->end_thread)
		end_ns = mark->is_detached ? model->end_ns :
					     model_thread(model, mark->thread)->last_ns;
	return MAX(end_ns, mark->time_ns + 1);
}

static struct lane *find_lane(struct band *band, uint64_t time_ns)
{
	size_t count = band->lanes.count;

	for (size_t i = 0; i < MIN(count, LANES_SEARCHED); i++)
		if (band->lanes.items[i].free_ns <= time_ns)
			return &band->lanes.items[i];
	for (size_t i = 0; count > LANES_SEARCHED && i < LANES_SEARCHED; i++)
		if (band->lanes.items[++band->turn % count].free_ns <= time_ns)
			return &band->lanes.items[band->turn % count];
	return array_push(&band->lanes, (struct lane){ 0 }) ? array_last(&band->lanes) : NULL;
}

static struct error *place(struct layout *layout, const struct mark *mark)
{
	bool is_on_thread =
		mark->kind == MARK_INSTANT || (mark->kind == MARK_SPAN && !mark->is_detached);
	struct band *band =
		set_put(&layout->bands,
			is_on_thread ? &(struct band){ mark->kind, mark->thread } :
				       &(struct band){ mark->kind, 0, mark->label, mark->source });
	struct lane *lane = band ? find_lane(band, mark->time_ns) : NULL;
	uint32_t number = mark_number(&layout->model->spans, mark);

	TRY_ALLOC(lane);
	if (lane->last)
		layout->next[lane->last] = number;
	else
		lane->first = number;
	lane->last = number;
	lane->free_ns = end_ns_of(layout->model, mark);
	return NULL;
}

static struct error *emit_lane(const struct layout *layout, const struct band *band,
			       const struct lane *lane, const struct track_sink *sink)
{
	const struct spans *spans = &layout->model->spans;
	const char *name = band->kind == MARK_SPAN ? "spans" : "instants";

	TRY(emit_track(sink,
		       (struct track){ band->label ? label_at(spans, band->label)->name : name,
				       band->thread, band->kind == MARK_COUNTER }));
	for (uint32_t number = lane->first; number; number = layout->next[number]) {
		const struct mark *mark = mark_at(spans, number);

		if (mark->kind == MARK_COUNTER)
			TRY(emit_value(sink, (struct counter_value){ mark->time_ns,
								     (double)mark->value }));
		else
			TRY(emit_slice(sink,
				       (struct slice){ mark->thread, mark_kind_name(mark->kind),
						       label_at(spans, mark->label)->name,
						       .from_ns = mark->time_ns,
						       .to_ns = end_ns_of(layout->model, mark),
						       .cpu = NO_CPU }));
	}
	return NULL;
}

struct error *span_tracks(const struct model *model, const struct view_options *options,
			  const struct track_sink *sink)
{
	CLEANUP(layout_free)
	struct layout layout = { model, SET_KEYED(struct band, lanes),
				 calloc(model->spans.marks.count + 1, sizeof(*layout.next)) };

	TRY_ALLOC(layout.next);
	array_for_each(mark, &model->spans.marks)
		if (filter_takes_thread(&options->filter, model_thread(model, mark->thread)))
			TRY(place(&layout, mark));
	for (uint32_t number = 1; number <= layout.bands.count; number++) {
		const struct band *band = set_item(&layout.bands, number);

		array_for_each(lane, &band->lanes)
			TRY(emit_lane(&layout, band, lane, sink));
	}
	return NULL;
}
