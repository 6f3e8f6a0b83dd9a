/* The views' tracks, as Perfetto's track events. */
#include "base/text.h"
#include "export/binaries.h"
#include "export/perfetto_trace.h"

/* clang-format off */
enum {
	TRACK_UUID = 1, TRACK_NAME = 2, TRACK_THREAD = 4, TRACK_PARENT = 5, TRACK_COUNTER = 8,
	THREAD_PID = 1, THREAD_TID = 2,
	ITEM_ANNOTATION = 4, ITEM_TYPE = 9, ITEM_TRACK = 11, ITEM_CATEGORY = 22, ITEM_NAME = 23,
	ITEM_VALUE = 44, ITEM_FLOW = 47, ITEM_FLOW_END = 48, ITEM_STACK = 56,
	TYPE_BEGIN = 1, TYPE_END = 2, TYPE_INSTANT = 3, TYPE_COUNTER = 4,
	ANNOTATION_NUMBER = 3, ANNOTATION_TEXT = 6, ANNOTATION_NAME = 10,
};
/* clang-format on */

struct tracks {
	struct trace *trace;
	bool view_has_begun;
	struct track track;
	/* Threads' own tracks have their numbers for ids, and the others follow. */
	uint64_t uuid, flow;
	struct map has_track; /* by thread */
	struct slice held;    /* of a backward track: the one whose beginning is not written yet */
};

/* Perfetto takes a second track for one tid as a sign of a new thread, so execs share one. */
static struct error *thread_track(struct tracks *tracks, uint32_t number, uint64_t *uuid)
{
	struct trace *trace = tracks->trace;
	struct protobuf *buffer = &trace->buffer;
	const struct thread *thread = model_thread(trace->model, number);

	while (thread->began_by_exec &&
	       model_thread(trace->model, thread->creator)->tid == thread->tid)
		thread = model_thread(trace->model, thread->creator);
	*uuid = thread_number(trace->model, thread);
	if (map_get(&tracks->has_track, *uuid))
		return NULL;
	TRY_ALLOC(map_put(&tracks->has_track, *uuid, true));
	packet_begin(trace, thread->first_ns + 1);

	size_t track = protobuf_begin(buffer, PACKET_TRACK);

	protobuf_number(buffer, TRACK_UUID, *uuid);
	if (thread->tid) {
		size_t ids = protobuf_begin(buffer, TRACK_THREAD);

		protobuf_number(buffer, THREAD_PID, thread->pid);
		protobuf_number(buffer, THREAD_TID, thread->tid);
		protobuf_end(buffer, ids);
	} else {
		protobuf_text(buffer, TRACK_NAME, thread->name);
	}
	protobuf_end(buffer, track);
	return packet_end(trace);
}

static size_t begin_item(struct protobuf *buffer, uint64_t uuid, uint32_t type)
{
	size_t item = protobuf_begin(buffer, PACKET_TRACK_EVENT);

	protobuf_number(buffer, ITEM_TYPE, type);
	protobuf_number(buffer, ITEM_TRACK, uuid);
	return item;
}

static struct error *end_item(struct tracks *tracks, size_t item)
{
	protobuf_end(&tracks->trace->buffer, item);
	progress_step(tracks->trace->request->progress);
	return packet_end(tracks->trace);
}

/* With the number, if there is no text. */
static void annotate(struct protobuf *buffer, const char *name, const char *text, uint64_t number)
{
	size_t annotation = protobuf_begin(buffer, ITEM_ANNOTATION);

	protobuf_text(buffer, ANNOTATION_NAME, name);
	if (text)
		protobuf_text(buffer, ANNOTATION_TEXT, text);
	else
		protobuf_number(buffer, ANNOTATION_NUMBER, number);
	protobuf_end(buffer, annotation);
}

static struct error *begin_slice(struct tracks *tracks, const struct slice *slice)
{
	struct trace *trace = tracks->trace;
	struct protobuf *buffer = &trace->buffer;
	const struct stack_table *stacks = &trace->model->stacks;
	const struct thread *thread = slice->thread && slice->thread != tracks->track.thread ?
					      model_thread(trace->model, slice->thread) :
					      NULL;
	char title[256];

	packet_begin(trace, slice->from_ns);
	TRY(packet_intern_stack(trace, slice->stack));

	size_t item = begin_item(buffer, tracks->uuid, TYPE_BEGIN);

	protobuf_text(buffer, ITEM_CATEGORY, slice->kind);
	if (thread) {
		snprintf(title, sizeof(title), "%s: %s", thread->name, slice->kind);
		protobuf_text(buffer, ITEM_NAME, title);
		annotate(buffer, "tid", NULL, thread->tid);
		if (slice->name)
			annotate(buffer, "name", slice->name, 0);
	} else {
		protobuf_text(buffer, ITEM_NAME, slice->name ? slice->name : slice->kind);
	}
	if (slice->stack) {
		annotate(buffer, "function",
			 frame_title(stack_frame(stacks, stack_lead(stacks, slice->stack))), 0);
		protobuf_number(buffer, ITEM_STACK, slice->stack);
	}
	return end_item(tracks, item);
}

static struct error *release_held(struct tracks *tracks)
{
	struct slice slice = tracks->held;

	tracks->held.kind = NULL;
	return slice.kind ? begin_slice(tracks, &slice) : NULL;
}

/* Packets of one moment keep their order, so a slice's end must precede the next one's start. */
static struct error *on_slice(void *context, const struct slice *slice)
{
	struct tracks *tracks = context;

	if (!tracks->track.is_backward)
		TRY(begin_slice(tracks, slice));
	packet_begin(tracks->trace, slice->to_ns);
	TRY(end_item(tracks, begin_item(&tracks->trace->buffer, tracks->uuid, TYPE_END)));
	TRY(release_held(tracks));
	if (tracks->track.is_backward)
		tracks->held = *slice;
	return NULL;
}

static struct error *on_value(void *context, const struct counter_value *value)
{
	struct tracks *tracks = context;

	packet_begin(tracks->trace, value->time_ns);

	size_t item = begin_item(&tracks->trace->buffer, tracks->uuid, TYPE_COUNTER);

	protobuf_double(&tracks->trace->buffer, ITEM_VALUE, value->value);
	return end_item(tracks, item);
}

static struct error *mark_thread(struct tracks *tracks, const struct arrow *arrow, uint32_t thread,
				 uint32_t flow_field)
{
	struct trace *trace = tracks->trace;
	uint64_t uuid;
	char title[128];

	TRY(thread_track(tracks, thread, &uuid));
	/* Not before the thread's track, which follows its birth. */
	packet_begin(trace,
		     MAX(arrow->time_ns, model_thread(trace->model, (uint32_t)uuid)->first_ns + 1));

	size_t item = begin_item(&trace->buffer, uuid, TYPE_INSTANT);

	snprintf(title, sizeof(title), "%s: %s", tracks->track.name, arrow->kind);
	protobuf_text(&trace->buffer, ITEM_NAME, title);
	protobuf_fixed64(&trace->buffer, flow_field, tracks->flow);
	return end_item(tracks, item);
}

/* A flow joins two slices, so each end gets a mark on its thread's own track. */
static struct error *on_arrow(void *context, const struct arrow *arrow)
{
	struct tracks *tracks = context;

	if (!arrow->from_thread || !arrow->to_thread)
		return NULL;
	tracks->flow++;
	TRY(mark_thread(tracks, arrow, arrow->from_thread, ITEM_FLOW));
	return mark_thread(tracks, arrow, arrow->to_thread, ITEM_FLOW_END);
}

static struct error *on_track(void *context, const struct track *track)
{
	struct tracks *tracks = context;
	struct protobuf *buffer = &tracks->trace->buffer;
	uint64_t parent = 0;

	TRY(release_held(tracks));
	if (track->thread)
		TRY(thread_track(tracks, track->thread, &parent));
	tracks->track = *track;
	tracks->view_has_begun = true;
	packet_begin(tracks->trace, tracks->trace->model->start_ns);

	size_t start = protobuf_begin(buffer, PACKET_TRACK);

	protobuf_number(buffer, TRACK_UUID, ++tracks->uuid);
	protobuf_text(buffer, TRACK_NAME, track->name);
	if (parent)
		protobuf_number(buffer, TRACK_PARENT, parent);
	if (track->is_counter)
		protobuf_bytes(buffer, TRACK_COUNTER, "", 0);
	protobuf_end(buffer, start);
	return packet_end(tracks->trace);
}

static struct error *write_warning(struct tracks *tracks)
{
	const struct model *model = tracks->trace->model;
	struct protobuf *buffer = &tracks->trace->buffer;

	if (!model->quality.events_lost && !model->quality.cut_short)
		return NULL;
	TRY(on_track(tracks, &(struct track){ "the recording is incomplete" }));
	packet_begin(tracks->trace, model->end_ns);

	size_t item = begin_item(buffer, tracks->uuid, TYPE_INSTANT);

	protobuf_text(buffer, ITEM_NAME, model->quality.cut_short ? "cut short" : "events lost");
	annotate(buffer, "events_lost", NULL, model->quality.events_lost);
	return end_item(tracks, item);
}

static struct error *write_view(struct tracks *tracks, const struct view *view)
{
	const struct export_request *request = tracks->trace->request;
	struct track_sink sink = { on_track, on_slice, on_value, on_arrow, tracks };

	/* The scheduler's events have told these. */
	if (text_equal(view->name, "states"))
		sink = (struct track_sink){ on_track, .value = on_value, .context = tracks };
	tracks->view_has_begun = false;

	struct error *err = view->tracks(request->model, &request->options, &sink);

	if (err && (tracks->view_has_begun || !export_may_skip(err)))
		return err;
	error_free(err);
	return release_held(tracks);
}

static void tracks_free(struct tracks *tracks)
{
	map_free(&tracks->has_track);
}

struct error *perfetto_write_tracks(struct trace *trace)
{
	CLEANUP(tracks_free) struct tracks tracks = { trace, .uuid = trace->model->threads.count };

	progress_begin(trace->request->progress, "writing tracks", 0);
	TRY(write_warning(&tracks));
	for (const struct view *const *view = views; *view; view++)
		if ((*view)->tracks && !failed(view_check_source(*view, trace->model)))
			TRY(write_view(&tracks, *view));
	return NULL;
}
