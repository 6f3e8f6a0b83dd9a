#include "record/recorder.h"

#include "base/units.h"
#include "record/output.h"
#include "record/preamble.h"
#include "store/writer.h"

#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>

enum {
	FLUSH_INTERVAL_NS = 250 * NS_PER_MS,
	/* The capture merges the kernel's buffers, so all of its events are one stream. */
	KERNEL_STREAM = 0,
	RECORDER_NICE = -10,
	LOADING_BYTES = 60 << 20,
	RUNNING_BYTES = 2 << 20,
};

struct recorder {
	struct event_sink sink;
	const struct record_options *options;
	const struct record_observer *observer;
	struct supervisor *supervisor;
	struct record_outcome *outcome;
	struct capture capture;
	struct output output;
	struct store_writer *writer;
};

static struct error *explain_write(const struct recorder *recorder, struct error *err)
{
	if (!err)
		return NULL;
	return error_hint(error_wrap(err, "%s", recorder->output.path),
			  "free some space, or choose another file with -o");
}

static struct error *store_in(struct event_sink *sink, uint32_t stream, const struct event *event)
{
	struct recorder *recorder = (struct recorder *)sink;

	recorder->outcome->events += wire_schema[event->type].is_activity;
	if (event->type == EVENT_loss)
		recorder->outcome->events_lost += event->loss.count;
	return explain_write(recorder, store_append(recorder->writer, stream, event));
}

static struct error *store_event(struct event_sink *sink, const struct event *event)
{
	return store_in(sink, KERNEL_STREAM, event);
}

static struct error *store_warning(struct event_sink *sink, uint64_t time_ns, struct error *problem)
{
	struct error *err = emit_property(sink, time_ns, "warning", problem->message);

	((struct recorder *)sink)->observer->warn(problem);
	error_free(problem);
	return err;
}

static struct error *begin(struct recorder *recorder, const struct record_observer *observer)
{
	const struct record_options *options = recorder->options;
	struct command *command = &recorder->supervisor->command;

	TRY(capture_open(&recorder->capture, &options->target, options->btf_path, &options->collect,
			 &recorder->sink));
	TRY(output_create(&recorder->output, options->output_path));
	TRY(explain_write(recorder, store_writer_new(recorder->output.fd, &recorder->writer)));

	uint64_t now_ns = target_now_ns(recorder->capture.target);

	TRY(emit_preamble(&recorder->sink, now_ns, &options->target, command->pid,
			  options->collect.sample_hz));
	TRY(capture_describe(&recorder->capture, now_ns));
	array_for_each(running, &recorder->capture.collectors)
		if (running->failure) {
			observer->warn(running->failure);
			TRY(emit_property(&recorder->sink, now_ns, "warning",
					  running->failure->message));
		}
	TRY(explain_write(recorder, store_flush(recorder->writer)));
	/*
	 * On a busy machine the rings must still be drained on time. This changes one thread: the
	 * command and the namer exist already.
	 */
	setpriority(PRIO_PROCESS, (id_t)gettid(), RECORDER_NICE);
	TRY(capture_begin(&recorder->capture, command->pid));
	observer->began(options);
	return command->pid ? command_release(command) : NULL;
}

static struct error *run(struct recorder *recorder, enum stop_reason *reason)
{
	struct target *target = recorder->capture.target;
	uint64_t flushed_ns = monotonic_ns(), duration_ns = recorder->options->duration_ns;
	uint64_t deadline_ns = duration_ns ? flushed_ns + duration_ns : UINT64_MAX;
	struct pollfd watched[] = {
		{ .fd = recorder->supervisor->signal_fd, .events = POLLIN },
		{ .fd = target_fd(target), .events = POLLIN },
	};

	while (!*reason) {
		TRY(capture_drain(&recorder->capture));

		uint64_t now_ns = monotonic_ns();

		if (now_ns - flushed_ns >= FLUSH_INTERVAL_NS) {
			TRY(target_report_losses(target));
			TRY(explain_write(recorder, store_flush(recorder->writer)));
			flushed_ns = now_ns;
		}
		if (target_has_ended(target) || now_ns >= deadline_ns) {
			*reason = now_ns >= deadline_ns ? STOP_DURATION : STOP_TARGET_ENDED;
			break;
		}

		struct timespec pause = { .tv_nsec =
						  (long)MIN(deadline_ns - now_ns,
							    TARGET_DRAIN_INTERVAL_MS * NS_PER_MS) };

		if (ppoll(watched, COUNT_OF(watched), &pause, NULL) > 0 && watched[0].revents)
			*reason = supervisor_poll(recorder->supervisor);
	}
	return NULL;
}

static struct error *run_to_the_end(struct recorder *recorder)
{
	enum stop_reason reason = 0;

	TRY(run(recorder, &reason));
	TRY(capture_finish(&recorder->capture, reason));
	return explain_write(recorder, store_finish(recorder->writer));
}

static void keep_freed_memory(int size_bytes)
{
	mallopt(M_MMAP_THRESHOLD, size_bytes / 2);
	mallopt(M_TRIM_THRESHOLD, size_bytes);
}

struct error *record(const struct record_options *options, struct supervisor *supervisor,
		     const struct record_observer *observer, struct record_outcome *outcome)
{
	struct recorder recorder = {
		.sink = { store_event, store_in, store_warning },
		.observer = observer,
		.options = options,
		.supervisor = supervisor,
		.outcome = outcome,
		.output = { .fd = -1 },
	};
	int nice = getpriority(PRIO_PROCESS, 0);

	*outcome = (struct record_outcome){ .fd = -1 };

	/* libbpf copies the kernel's types for each object, and fresh pages would cost more than
	 * that. */
	keep_freed_memory(LOADING_BYTES);

	struct error *err = begin(&recorder, observer);

	keep_freed_memory(RUNNING_BYTES);
	if (err) {
		output_undo(&recorder.output);
		close_fd(&recorder.output.fd);
		command_abandon(&supervisor->command);
	} else {
		err = run_to_the_end(&recorder);
		if (err)
			err = error_wrap(err, "the recording was cut short");
		outcome->fd = recorder.output.fd;
		outcome->size_bytes = store_written_bytes(recorder.writer);
	}
	capture_close(&recorder.capture);
	setpriority(PRIO_PROCESS, (id_t)gettid(), nice);
	if (recorder.writer)
		store_writer_free(recorder.writer);
	return err;
}
