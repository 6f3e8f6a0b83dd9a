#include "model/model.h"

#include "base/text.h"
#include "model/build.h"
#include "store/reader.h"

struct error *model_new(struct model **out)
{
	struct model *model = *out = malloc(sizeof(*model));

	TRY_ALLOC(model);
	*model = (struct model){
		.departures = SET_KEYED(struct departure, stack),
		.arrivals = SET_OF(struct arrival),
		.spans.labels = SET_OF(struct span_label),
	};
	objects_init(&model->objects);
	stack_table_init(&model->stacks);
	return NULL;
}

static struct error *add_start(struct model *model, uint64_t time_ns,
			       const struct event_start *event)
{
	model->target = event->target <= TARGET_LIBRARY ? event->target : TARGET_NONE;
	model->command_pid = (uint32_t)event->command_pid;
	model->sample_period_ns = MIN(event->sample_period_ns, UINT32_MAX);
	model->realtime_ns = event->realtime_ns;
	model->start_ns = time_ns;
	model->description = model_text(model, event->description);
	TRY_ALLOC(model->description);
	return NULL;
}

static struct error *add_property(struct model *model, const struct event_property *event)
{
	struct property property = { model_text(model, event->key),
				     model_text(model, event->value) };

	TRY_ALLOC(property.key && property.value && array_push(&model->properties, property));
	return NULL;
}

static void add_loss(struct model *model, const struct event_loss *event)
{
	if (event->what == LOSS_EVENTS && !event->is_of_spans)
		model->last_loss_ns = model->latest_ns;
	model->quality.events_lost += event->count;
	model->quality.losses[event->what < LOSS_KINDS ? event->what : LOSS_EVENTS] += event->count;
}

static void add_leave(struct model *model, uint64_t time_ns, const struct event_leave *event)
{
	uint32_t number = find_thread(model, event->thread);

	if (number)
		end_thread(model_thread(model, number), time_ns);
}

struct error *model_add(struct model *model, const struct event *event)
{
	uint64_t time_ns = MAX(model->latest_ns, MIN(event->time_ns, INT64_MAX));

	model->latest_ns = time_ns;
	model->quality.events += wire_schema[event->type].is_activity;
	if (!model->stop_reason)
		model->end_ns = time_ns;
	switch (event->type) {
	case EVENT_context_switch:
		return add_switch(model, time_ns, &event->context_switch);
	case EVENT_migrate:
		return add_migration(model, time_ns, &event->migrate);
	case EVENT_throttle:
		return add_throttle(model, time_ns, &event->throttle);
	case EVENT_perf_count:
		return readings_add_event(&model->readings, &event->perf_count, model->start_ns);
	case EVENT_object:
		return add_object(model, &event->object);
	case EVENT_futex:
		return add_futex(model, &event->futex);
	case EVENT_wait_stack:
		return add_wait_stack(model, time_ns, &event->wait_stack);
	case EVENT_waker_stack:
		add_waker_stack(model, &event->waker_stack);
		return NULL;
	case EVENT_sample:
		return add_sample(model, time_ns, &event->sample);
	case EVENT_syscall_filter:
	case EVENT_syscall_stack:
	case EVENT_syscall:
		return calls_add(model, time_ns, event);
	case EVENT_thread:
		return add_thread(model, time_ns, &event->thread);
	case EVENT_exec:
		return add_exec(model, time_ns, &event->exec);
	case EVENT_rename:
		return add_rename(model, &event->rename);
	case EVENT_exit:
		add_exit(model, time_ns, &event->exit);
		return NULL;
	case EVENT_leave:
		add_leave(model, time_ns, &event->leave);
		return NULL;
	case EVENT_name:
	case EVENT_module:
	case EVENT_frame:
	case EVENT_symbol:
	case EVENT_stack:
		return definitions_add(&model->definitions, &model->stacks, event);
	case EVENT_gil:
		return add_gil(model, time_ns, &event->gil);
	case EVENT_start:
		return add_start(model, time_ns, &event->start);
	case EVENT_property:
		return add_property(model, &event->property);
	case EVENT_loss:
		add_loss(model, &event->loss);
		return NULL;
	case EVENT_stop:
		model->stop_reason =
			event->stop.reason ? MIN(event->stop.reason, STOP_SIGNAL) : STOP_SIGNAL;
		return NULL;
	case EVENT_span_source:
		return add_span_source(model, &event->span_source);
	case EVENT_label:
		return add_label(model, &event->label);
	case EVENT_span_begin:
	case EVENT_span_end:
	case EVENT_instant:
	case EVENT_counter:
	case EVENT_epoch:
		return add_span_event(model, time_ns, event);
	case EVENT_TYPES:
		break;
	}
	return NULL;
}

static void count_borrowing(struct model *model, const struct thread *thread)
{
	array_for_each(wait, &thread->waits) {
		const struct departure *departure = departure_of(model, wait);

		model->quality.stacks_inferred += departure->is_inferred;
		model->quality.long_waits_without_stack +=
			!departure->raw_stack && state_is_blocked(departure->state) &&
			wait->woken_ns - wait->left_ns >= LONG_WAIT_NS;
	}
}

struct error *model_finish(struct model *model)
{
	array_for_each(thread, &model->threads)
		TRY(mark_lost_ending(model, thread));
	TRY(definitions_resolve(&model->definitions, &model->stacks));
	TRY(assign_stacks(model));
	array_for_each(thread, &model->threads) {
		bool had_ended = thread->has_ended;

		end_thread(thread, model->end_ns);
		thread->has_ended = had_ended;
		count_borrowing(model, thread);
	}
	TRY(resolve_causes(model));
	TRY(explain_python_waits(model));
	TRY(calls_finish(model));
	return assign_objects(model);
}

static struct error *read_events(struct model *model, struct store_reader *reader)
{
	const struct event *event;

	for (;;) {
		TRY(store_next(reader, &event));
		if (!event)
			break;
		TRY(model_add(model, event));
	}

	const struct store_status *status = store_status(reader);

	model->format_version = status->format_version;
	model->size_bytes = status->size_bytes;
	model->chunks = status->chunks;
	model->unknown_events = status->unknown_events;
	model->quality.cut_short = status->cut_short;
	if (status->damage) {
		model->quality.damage = strings_add(&model->stacks.texts, status->damage);
		TRY_ALLOC(model->quality.damage);
	}
	return model_finish(model);
}

struct error *model_load(const char *path, int fd, struct model **out)
{
	AUTO(store_reader) *reader = NULL;
	AUTO(model) *model = NULL;

	TRY(fd < 0 ? store_reader_open(path, &reader) : store_reader_from_fd(fd, path, &reader));
	TRY(model_new(&model));

	struct error *err = read_events(model, reader);

	if (err)
		return error_wrap(err, "cannot read %s", path);
	*out = take_pointer(&model);
	return NULL;
}

const char *model_property(const struct model *model, const char *key)
{
	array_for_each(property, &model->properties)
		if (text_equal(property->key, key))
			return property->value;
	return NULL;
}

void model_free(struct model *model)
{
	array_for_each(thread, &model->threads) {
		array_free(&thread->waits);
		array_free(&thread->samples);
		array_free(&thread->migrations);
		array_free(&thread->throttles);
		array_free(&thread->priorities);
		array_free(&thread->spans.causes);
		array_free(&thread->spans.nestings);
	}
	array_for_each(cpu, &model->cpus)
		array_free(&cpu->tenures);
	array_free(&model->threads);
	array_free(&model->cpus);
	array_free(&model->properties);
	array_free(&model->calls.list);
	set_free(&model->departures);
	set_free(&model->arrivals);
	map_free(&model->thread_by_id);
	map_free(&model->process_by_pid);
	spans_free(&model->spans);
	readings_free(&model->readings);
	objects_free(&model->objects);
	gils_free(&model->gils);
	definitions_free(&model->definitions);
	stack_table_free(&model->stacks);
	free(model);
}
