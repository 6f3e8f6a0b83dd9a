/* Pairs spans' ends with their begins, and effects with their stated causes. */
#include "model/build.h"
#include "wire/span_fields.h"

const char *mark_kind_name(enum mark_kind kind)
{
	static const char *const names[] = { "span", "epoch", "instant", "counter" };

	return names[kind];
}

void span_fault_add(struct span_fault *fault, uint64_t time_ns, uint32_t thread, uint32_t mark)
{
	if (!fault->count++ || time_ns < fault->time_ns)
		*fault = (struct span_fault){ fault->count, time_ns, thread, mark };
}

static uint64_t key_in(uint32_t source, uint64_t id)
{
	return hash_mix(hash_mix(0, source), id);
}

struct error *add_span_source(struct model *model, const struct event_span_source *event)
{
	struct spans *spans = &model->spans;
	/* A later segment defines it again. */
	if (map_get(&spans->source_by_id, event->id))
		return NULL;
	TRY_ALLOC(array_push(&spans->is_deterministic, event->deterministic != 0) &&
		  map_put(&spans->source_by_id, event->id, spans->is_deterministic.count));
	return NULL;
}

struct error *add_label(struct model *model, const struct event_label *event)
{
	struct span_label label = { model_text(model, event->scope),
				    model_text(model, event->name) };

	TRY_ALLOC(label.scope && label.name);

	uint32_t number = set_add(&model->spans.labels, &label);

	TRY_ALLOC(number && map_put(&model->spans.label_by_id, event->id, number));
	return NULL;
}

static uint32_t find_open(const struct spans *spans, uint32_t source, uint64_t id)
{
	return id ? (uint32_t)map_get(&spans->open_spans, key_in(source, id)) : 0;
}

static struct error *nest(struct model *model, uint32_t thread, uint64_t time_ns, uint32_t mark)
{
	TRY_ALLOC(array_push(&model_thread(model, thread)->spans.nestings,
			     (struct nesting){ time_ns, mark }));
	return NULL;
}

static struct error *end_span(struct model *model, const struct mark *end, uint32_t *number)
{
	struct spans *spans = &model->spans;

	*number = find_open(spans, end->source, end->id);
	if (!*number) {
		span_fault_add(&spans->end_without_begin, end->time_ns, end->thread, 0);
		return NULL;
	}

	struct mark *span = mark_at(spans, *number);

	map_remove(&spans->open_spans, key_in(end->source, end->id));
	span->end_ns = end->time_ns;
	span->end_thread = end->thread;
	/* Which request it is may be known only once it has been read. */
	if (end->request)
		span->request = end->request;
	if (span->is_detached)
		return NULL;

	/* Spans may end out of order, and the innermost one is then still open. */
	uint32_t innermost = array_last(&model_thread(model, span->thread)->spans.nestings)->mark;

	while (innermost && mark_at(spans, innermost)->end_thread)
		innermost = mark_at(spans, innermost)->parent;
	return nest(model, span->thread, end->time_ns, innermost);
}

static struct error *begin_epoch(struct spans *spans, uint32_t number)
{
	const struct mark *epoch = mark_at(spans, number);
	uint64_t key = (uint64_t)epoch->source << 32 | epoch->label;
	uint32_t previous = (uint32_t)map_get(&spans->open_epochs, key);

	if (previous) {
		mark_at(spans, previous)->end_ns = epoch->time_ns;
		mark_at(spans, previous)->end_thread = epoch->thread;
	}
	TRY_ALLOC(map_put(&spans->open_epochs, key, number));
	return NULL;
}

static struct error *add_mark(struct model *model, const struct event *event, struct mark mark,
			      uint32_t *number)
{
	struct spans *spans = &model->spans;

	TRY_ALLOC(spans->marks.count < UINT32_MAX);
	if (event->type == EVENT_counter) {
		mark.kind = MARK_COUNTER;
		mark.value = event->counter.value;
	} else if (event->type == EVENT_span_begin) {
		mark.is_detached = event->span_begin.detached;
	} else {
		mark.kind = event->type == EVENT_epoch ? MARK_EPOCH : MARK_INSTANT;
	}
	TRY_ALLOC(array_push(&spans->marks, mark));
	*number = (uint32_t)spans->marks.count;
	if (mark.kind == MARK_EPOCH)
		return begin_epoch(spans, *number);
	if (mark.kind != MARK_SPAN)
		return NULL;
	TRY_ALLOC(map_put(&spans->open_spans, key_in(mark.source, mark.id), *number));
	return mark.is_detached ? NULL : nest(model, mark.thread, mark.time_ns, *number);
}

static struct error *follow_sequence(struct spans *spans, const struct mark *mark, uint32_t number,
				     uint64_t sequence)
{
	uint64_t key = (uint64_t)mark->source << 32 |
		       (spans->is_deterministic.items[mark->source - 1] ? 0 : mark->thread);

	if (sequence <= map_get(&spans->sequences, key))
		span_fault_add(&spans->falling_sequence, mark->time_ns, mark->thread, number);
	TRY_ALLOC(!sequence || map_put(&spans->sequences, key, sequence));
	return NULL;
}

struct error *add_span_event(struct model *model, uint64_t time_ns, const struct event *event)
{
	const struct event_instant *fields = span_fields_of(event);
	struct spans *spans = &model->spans;
	bool is_end = event->type == EVENT_span_end;
	uint32_t marks_before = (uint32_t)spans->marks.count, number = 0;
	struct mark mark = {
		time_ns,
		.id = fields->id,
		.request = fields->request,
		.thread = find_thread(model, fields->thread),
		.label = (uint32_t)map_get(&spans->label_by_id, fields->label),
		.source = (uint32_t)map_get(&spans->source_by_id, fields->source),
	};
	bool is_defined = mark.source && (mark.label || is_end);

	model->definitions.undefined += !is_defined;
	if (!mark.thread || !is_defined)
		return NULL;
	spans->events++;
	mark.parent = find_open(spans, mark.source, fields->parent);
	TRY(is_end ? end_span(model, &mark, &number) : add_mark(model, event, mark, &number));
	TRY(follow_sequence(spans, &mark, number, fields->sequence));
	for (size_t i = 0; number && i < span_cause_count(fields); i++) {
		struct stated_cause cause = { time_ns, span_cause_at(fields, i),
					      number,  marks_before,
					      is_end,  mark.source };

		spans->causes += cause.id != 0;
		TRY_ALLOC(!cause.id ||
			  array_push(&model_thread(model, mark.thread)->spans.causes, cause));
	}
	return NULL;
}

/* Lists the marks that are named as causes: under their source, and under source 0 for others. */
static struct error *index_causes(const struct model *model, struct map *found)
{
	const struct spans *spans = &model->spans;
	CLEANUP(map_free) struct map wanted = { 0 };

	array_for_each(thread, &model->threads)
		array_for_each(cause, &thread->spans.causes)
			TRY_ALLOC(map_put(&wanted, cause->id, 1));
	array_for_each(mark, &spans->marks) {
		if (!map_get(&wanted, mark->id))
			continue;
		TRY_ALLOC(map_put(found, key_in(mark->source, mark->id), mark_number(spans, mark)));
		if (!spans->is_deterministic.items[mark->source - 1])
			TRY_ALLOC(map_put(found, key_in(0, mark->id), mark_number(spans, mark)));
	}
	return NULL;
}

static void resolve_cause(struct spans *spans, const struct map *found, uint32_t thread,
			  struct stated_cause *stated)
{
	uint32_t number = (uint32_t)map_get(found, key_in(stated->source, stated->id));

	if (!number)
		number = (uint32_t)map_get(found, key_in(0, stated->id));
	if (!number) {
		span_fault_add(&spans->absent_cause, stated->time_ns, thread, stated->effect);
		return;
	}

	const struct mark *cause = mark_at(spans, number);

	/* Two threads' events of the same nanosecond may be stored in either order. */
	if (number > stated->marks_before &&
	    (cause->time_ns > stated->time_ns || cause->thread == thread)) {
		span_fault_add(&spans->late_cause, stated->time_ns, thread, stated->effect);
		return;
	}

	/* A span that is over was waited for as a whole. */
	bool means_end = cause->kind == MARK_SPAN && cause->end_thread &&
			 cause->end_ns <= stated->time_ns && number != stated->effect;

	stated->cause = number;
	stated->cause_thread = means_end ? cause->end_thread : cause->thread;
	stated->cause_ns = means_end ? cause->end_ns : cause->time_ns;
}

struct error *resolve_causes(struct model *model)
{
	CLEANUP(map_free) struct map found = { 0 };

	if (!model->spans.causes)
		return NULL;
	TRY(index_causes(model, &found));
	array_for_each(thread, &model->threads)
		array_for_each(cause, &thread->spans.causes)
			resolve_cause(&model->spans, &found, thread_number(model, thread), cause);
	return NULL;
}

void spans_free(struct spans *spans)
{
	array_free(&spans->marks);
	array_free(&spans->is_deterministic);
	set_free(&spans->labels);
	map_free(&spans->label_by_id);
	map_free(&spans->source_by_id);
	map_free(&spans->sequences);
	map_free(&spans->open_spans);
	map_free(&spans->open_epochs);
}
