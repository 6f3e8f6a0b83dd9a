/* A Perfetto trace. Its reader sorts packets by time, so each part can be streamed in turn. */
#include "export/binaries.h"
#include "export/perfetto_trace.h"

/* clang-format off */
enum {
	CLOCKS_CLOCK = 1, CLOCK_ID = 1, CLOCK_TIME = 2, CLOCK_OF_DAY = 1, CLOCK_OF_TRACE = 6,
	SYSTEM_UTSNAME = 1, UTSNAME_SYSTEM = 1, UTSNAME_RELEASE = 3,
	DEFAULTS_SAMPLE = 12, SAMPLE_TIMEBASE = 1, TIMEBASE_PERIOD = 1, TIMEBASE_COUNTER = 4,
	COUNTER_CPU_CLOCK = 1,
	TREE_PROCESS = 1, TREE_THREAD = 2,
	PROCESS_PID = 1, PROCESS_PARENT = 2, PROCESS_COMMAND = 3,
	THREAD_TID = 1, THREAD_NAME = 2, THREAD_PID = 3,
	SAMPLE_CPU = 1, SAMPLE_PID = 2, SAMPLE_TID = 3, SAMPLE_STACK = 4,
};
/* clang-format on */

static void add_clock(struct protobuf *buffer, uint32_t id, uint64_t time_ns)
{
	size_t clock = protobuf_begin(buffer, CLOCKS_CLOCK);

	protobuf_number(buffer, CLOCK_ID, id);
	protobuf_number(buffer, CLOCK_TIME, time_ns);
	protobuf_end(buffer, clock);
}

/* The recording's times pass for BOOTTIME, which is the default of every kind of packet. */
static struct error *write_clocks(struct trace *trace)
{
	if (!trace->model->realtime_ns)
		return NULL;
	packet_begin(trace, 0);

	size_t clocks = protobuf_begin(&trace->buffer, PACKET_CLOCKS);

	add_clock(&trace->buffer, CLOCK_OF_TRACE, trace->model->start_ns);
	add_clock(&trace->buffer, CLOCK_OF_DAY, trace->model->realtime_ns);
	protobuf_end(&trace->buffer, clocks);
	return packet_end(trace);
}

/* Perfetto decodes a switch's state by the kernel's version, and else assumes 4.4. */
static struct error *write_system(struct trace *trace)
{
	const char *release = model_property(trace->model, "hardware.kernel_release");
	struct protobuf *buffer = &trace->buffer;

	packet_begin(trace, trace->model->start_ns);

	size_t system = protobuf_begin(buffer, PACKET_SYSTEM_INFO);
	size_t names = protobuf_begin(buffer, SYSTEM_UTSNAME);

	protobuf_text(buffer, UTSNAME_SYSTEM, "Linux");
	protobuf_text(buffer, UTSNAME_RELEASE, release ? release : "6.1 or later");
	protobuf_end(buffer, names);
	protobuf_end(buffer, system);
	return packet_end(trace);
}

static struct error *write_defaults(struct trace *trace)
{
	struct protobuf *buffer = &trace->buffer;

	packet_begin(trace, trace->model->start_ns);
	protobuf_number(buffer, PACKET_FLAGS, SEQUENCE_CLEARS_STATE);

	size_t defaults = protobuf_begin(buffer, PACKET_DEFAULTS);
	size_t sample = protobuf_begin(buffer, DEFAULTS_SAMPLE);
	size_t timebase = protobuf_begin(buffer, SAMPLE_TIMEBASE);

	protobuf_number(buffer, TIMEBASE_PERIOD, trace->model->sample_period_ns);
	protobuf_number(buffer, TIMEBASE_COUNTER, COUNTER_CPU_CLOCK);
	protobuf_end(buffer, timebase);
	protobuf_end(buffer, sample);
	protobuf_end(buffer, defaults);
	return packet_end(trace);
}

/* It must follow the thread's task_newtask, which makes Perfetto forget what it knew of the tid. */
static struct error *write_identity(struct trace *trace, const struct thread *thread)
{
	struct protobuf *buffer = &trace->buffer;
	uint32_t number = thread_number(trace->model, thread);

	packet_begin(trace, thread->first_ns + 1);

	size_t tree = protobuf_begin(buffer, PACKET_PROCESS_TREE), part;

	if (thread->origin == ORIGIN_OUTSIDE ? thread->tid == thread->pid :
					       thread->process == number) {
		part = protobuf_begin(buffer, TREE_PROCESS);
		protobuf_number(buffer, PROCESS_PID, thread->pid);
		protobuf_number(buffer, PROCESS_PARENT, thread_parent_pid(trace->model, number));
		protobuf_text(buffer, PROCESS_COMMAND,
			      thread->command ? thread->command : thread->program);
		protobuf_end(buffer, part);
	}
	part = protobuf_begin(buffer, TREE_THREAD);
	protobuf_number(buffer, THREAD_TID, thread->tid);
	protobuf_text(buffer, THREAD_NAME, thread->name);
	protobuf_number(buffer, THREAD_PID, thread->pid);
	protobuf_end(buffer, part);
	protobuf_end(buffer, tree);
	return packet_end(trace);
}

static struct error *write_sample(struct trace *trace, const struct thread *thread,
				  const struct sample *sample)
{
	struct protobuf *buffer = &trace->buffer;
	uint32_t stack = model_stack(trace->model, sample->raw_stack);

	packet_begin(trace, sample->time_ns);
	TRY(packet_intern_stack(trace, stack));

	size_t start = protobuf_begin(buffer, PACKET_SAMPLE);

	protobuf_number(buffer, SAMPLE_CPU, sample->cpu);
	protobuf_number(buffer, SAMPLE_PID, thread->pid);
	protobuf_number(buffer, SAMPLE_TID, thread->tid);
	if (stack)
		protobuf_number(buffer, SAMPLE_STACK, stack);
	protobuf_end(buffer, start);
	progress_step(trace->request->progress);
	return packet_end(trace);
}

static void trace_free(struct trace *trace)
{
	protobuf_free(&trace->buffer);
	set_free(&trace->binaries);
	set_free(&trace->texts);
	set_free(&trace->frames);
	set_free(&trace->stacks);
}

static struct error *write_perfetto(const struct export_request *request, FILE *out)
{
	const struct model *model = request->model;
	CLEANUP(trace_free)
	struct trace trace = {
		.request = request,
		.model = model,
		.out = out,
		.texts = SET_OF(uint64_t[2]),
		.frames = SET_OF(const struct frame *),
		.stacks = SET_OF(uint32_t),
	};

	TRY(export_check_subject(request));
	TRY(binaries_list(model, &trace.binaries));
	TRY(write_clocks(&trace));
	TRY(write_system(&trace));
	TRY(write_defaults(&trace));
	array_for_each(thread, &model->threads)
		if (thread->tid)
			TRY(write_identity(&trace, thread));
	TRY(perfetto_write_schedule(&trace));
	progress_begin(request->progress, "writing samples", 0);
	array_for_each(thread, &model->threads)
		if (trace_takes_thread(&trace, thread))
			array_for_each(sample, &thread->samples)
				TRY(write_sample(&trace, thread, sample));
	return perfetto_write_tracks(&trace);
}

const struct format perfetto_format = {
	.name = "perfetto",
	.summary = "a timeline, for Perfetto",
	.write = write_perfetto,
	.is_binary = true,
};
