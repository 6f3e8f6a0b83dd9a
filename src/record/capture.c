#include "record/capture.h"

#include "machine/budget.h"
#include "record/preamble.h"

static void stop_collector(struct running_collector *running)
{
	if (running->state)
		running->collector->close(take_pointer(&running->state));
}

static struct error *start_collector(struct target *target, struct running_collector *running,
				     const struct collect_options *options)
{
	const struct collector *collector = running->collector;

	if (collector->probe)
		TRY(collector->probe(options));
	TRY(collector->open(target, options, &running->state));
	if (collector->drain && running->state)
		target->handlers[collector->source] =
			(struct record_handler){ collector->drain, running->state };
	return NULL;
}

struct error *capture_open(struct capture *capture, const struct target_spec *spec,
			   const char *btf_path, const struct collect_options *options,
			   struct event_sink *sink)
{
	struct hardware hardware;
	struct budgets budgets;

	hardware_discover_memory("", &hardware);
	budgets_derive(&hardware, &budgets);
	TRY(target_open(spec, btf_path, budgets.rings_bytes, sink, &capture->target));
	for (const struct collector *const *collector = collectors; *collector; collector++) {
		if ((*collector)->is_on_request &&
		    !collect_is_requested(options, (*collector)->name))
			continue;
		TRY_ALLOC(
			array_push(&capture->collectors, (struct running_collector){ *collector }));

		struct running_collector *running = array_last(&capture->collectors);
		struct error *err = start_collector(capture->target, running, options);

		if (!err)
			continue;
		if (!(*collector)->is_optional)
			return err;
		stop_collector(running);
		running->failure = error_wrap(err, "recording without %s", (*collector)->name);
	}
	return target_attach(capture->target);
}

struct error *capture_describe(struct capture *capture, uint64_t time_ns)
{
	char ring_bytes[16];

	snprintf(ring_bytes, sizeof(ring_bytes), "%u", capture->target->loader.config.ring_bytes);
	TRY(emit_property(capture->target->sink, time_ns, "budget.ring_bytes", ring_bytes));
	array_for_each(running, &capture->collectors) {
		const struct collector *collector = running->collector;

		if (!running->state)
			continue;
		if (collector->is_on_request)
			TRY(emit_property(capture->target->sink, time_ns, "source",
					  collector->name));
		if (collector->describe)
			TRY(collector->describe(running->state, time_ns));
	}
	return NULL;
}

static struct error *poll_collectors(struct capture *capture)
{
	array_for_each(running, &capture->collectors)
		if (running->state && running->collector->poll)
			TRY(running->collector->poll(running->state, capture->target->drained_ns));
	return NULL;
}

struct error *capture_begin(struct capture *capture, pid_t command_pid)
{
	array_for_each(running, &capture->collectors)
		if (running->state && running->collector->begin)
			TRY(running->collector->begin(running->state, command_pid));
	return target_begin(capture->target, command_pid);
}

struct error *capture_drain(struct capture *capture)
{
	TRY(target_drain(capture->target));
	return poll_collectors(capture);
}

struct error *capture_finish(struct capture *capture, enum stop_reason reason)
{
	array_for_each(running, &capture->collectors)
		if (running->state && running->collector->finish)
			TRY(running->collector->finish(running->state));
	TRY(target_finish(capture->target, reason));
	TRY(poll_collectors(capture));
	array_for_each(running, &capture->collectors)
		stop_collector(running);
	return target_emit_last_names(capture->target);
}

void capture_close(struct capture *capture)
{
	array_for_each(running, &capture->collectors) {
		stop_collector(running);
		error_free(running->failure);
	}
	array_free(&capture->collectors);
	if (capture->target)
		target_free(take_pointer(&capture->target));
}
