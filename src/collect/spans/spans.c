/* The events of programs that use libwallpath. It loads no BPF of its own: see wire/doorbell.h. */
#include "base/units.h"
#include "collect/collector.h"
#include "collect/spans/memory.h"
#include "wire/client_reader.h"

#include <sys/mman.h>
#include <time.h>

enum {
	PROGRAMS_MAX = 4096,
	WARNINGS_MAX = 8,
};

struct program {
	struct client_reader reader;
	pid_t pid;
	uint64_t inode;
	bool is_replaced; /* by an exec, or by a new process with its pid */
};

struct lead {
	pid_t pid;
	int fd; /* or -1 */
};

struct spans {
	struct client_output output;
	struct target *target;
	const struct client_settings *overrides;
	struct error *failure; /* of the sink */
	ARRAY(struct program *) programs;
	ARRAY(struct lead) leads; /* processes to look at in the next poll */
	struct map lead_by_pid;
	struct map thread_by_tid; /* by pid, and the tid that the thread knows itself by */
	uint64_t realtime_offset_ns;
	uint32_t warnings;
};

static uint64_t thread_key(pid_t pid, uint32_t own_tid)
{
	return (uint64_t)pid << 32 | own_tid;
}

static bool accept_event(struct client_output *output, uint32_t stream, const struct event *event)
{
	struct spans *spans = (struct spans *)output;
	struct event_sink *sink = spans->target->sink;

	spans->failure = sink->accept_in(sink, stream, event);
	return !spans->failure;
}

static struct error *take_failure(struct spans *spans)
{
	return spans->failure ? take_pointer(&spans->failure) : error_no_memory();
}

/* A program can name only threads of its own process. */
static uint64_t identify(struct client_reader *reader, uint32_t tid, struct wire_text name,
			 uint32_t stream, uint64_t time_ns)
{
	return map_get(&((struct spans *)reader->output)->thread_by_tid,
		       thread_key(((struct program *)reader)->pid, tid));
}

static void program_free(struct program *program)
{
	struct span_memory memory = { program->reader.memory, program->reader.size_bytes };

	client_reader_end(&program->reader);
	munmap(memory.start, memory.size_bytes);
	free(program);
}

static struct error *go_without(struct spans *spans, pid_t pid, struct error *problem)
{
	struct event_sink *sink = spans->target->sink;

	if (!problem || spans->warnings++ >= WARNINGS_MAX) {
		error_free(problem);
		return NULL;
	}
	return sink->caution(sink, spans->target->latest_ns,
			     error_wrap(problem, "recording without the spans of process %d", pid));
}

static struct error *attach(struct spans *spans, pid_t pid, int path_fd)
{
	uint64_t inode = span_file_inode(path_fd);
	struct span_memory memory = { 0 };

	array_for_each(program, &spans->programs)
		if ((*program)->inode == inode)
			return NULL;
	if (!inode)
		return NULL;
	if (spans->programs.count == PROGRAMS_MAX)
		return go_without(spans, pid,
				  error_new("%d others have spans already", PROGRAMS_MAX));

	AUTO_FREE struct program *program = malloc(sizeof(*program));

	TRY_ALLOC(program && array_reserve(&spans->programs, spans->programs.count + 1));
	TRY(go_without(spans, pid, span_memory_map(path_fd, &memory)));
	if (!memory.start)
		return NULL;

	uint64_t now_ns = target_now_ns(spans->target);
	struct client_reader *reader = &program->reader;

	*program = (struct program){ .pid = pid, .inode = inode };
	*reader = (struct client_reader){
		.output = &spans->output,
		.memory = memory.start,
		.size_bytes = memory.size_bytes,
		.clock_offset_ns = span_clock_offset_ns(pid),
		.own_offset_ns = spans->target->clock_offset_ns,
		.origin_ns = now_ns,
		.realtime_ns = now_ns + spans->realtime_offset_ns,
		.identify = identify,
	};
	spans->programs.items[spans->programs.count++] = take_pointer(&program);
	return client_reader_begin(reader, spans->overrides) ? NULL : take_failure(spans);
}

static struct error *follow_leads(struct spans *spans)
{
	array_for_each(lead, &spans->leads) {
		CLEANUP(span_files_close) struct span_files files = { 0 };

		TRY(go_without(spans, lead->pid, span_files_find(lead->pid, lead->fd, &files)));
		for (size_t i = 0; i < files.count; i++)
			TRY(attach(spans, lead->pid, files.fds[i]));
	}
	spans->leads.count = 0;
	map_free(&spans->lead_by_pid);
	return NULL;
}

/* However often a process calls, it is looked at once a poll. */
static struct error *add_lead(struct spans *spans, pid_t pid, int fd)
{
	if (!map_get(&spans->lead_by_pid, (uint64_t)pid))
		TRY_ALLOC(map_put(&spans->lead_by_pid, (uint64_t)pid, 1) &&
			  array_push(&spans->leads, (struct lead){ pid, fd }));
	return NULL;
}

static struct error *on_arrival(void *state, const struct arrival_notice *notice)
{
	struct spans *spans = state;

	TRY_ALLOC(map_put(&spans->thread_by_tid, thread_key(notice->pid, notice->own_tid),
			  notice->thread));
	if (notice->is_new_program)
		array_for_each(program, &spans->programs)
			(*program)->is_replaced |= (*program)->pid == notice->pid;
	return notice->is_attached ? add_lead(spans, notice->pid, -1) : NULL;
}

static struct error *spans_drain(void *state, const struct record_header *header, uint64_t time_ns)
{
	struct spans *spans = state;
	const struct doorbell_record *record = (const void *)header;
	const struct live_thread *thread =
		map_get_pointer(&spans->target->threads.by_id, header->thread);

	/* A call to drain has done its work by waking the recorder. */
	return thread && record->is_hello ? add_lead(spans, thread->space->pid, record->fd) : NULL;
}

/* The events of threads that have ended were all in the poll that came before this. */
static struct error *forget_ended_threads(struct spans *spans)
{
	const struct map *alive = &spans->target->threads.by_id;
	AUTO_ARRAY ARRAY(uint64_t) keys = { 0 };

	if (spans->thread_by_tid.count < 2 * alive->count + 256)
		return NULL;
	map_for_each(slot, &spans->thread_by_tid)
		if (!map_get(alive, slot->value))
			TRY_ALLOC(array_push(&keys, slot->key));
	array_for_each(key, &keys)
		map_remove(&spans->thread_by_tid, *key);
	return NULL;
}

static struct error *spans_poll(void *state, uint64_t until_ns)
{
	struct spans *spans = state;
	const struct map *processes = &spans->target->threads.spaces.by_pid;

	for (size_t i = 0; i < spans->programs.count;) {
		struct program *program = spans->programs.items[i];

		if (!client_reader_drain(&program->reader, until_ns))
			return take_failure(spans);
		if (!program->is_replaced && map_get(processes, (uint64_t)program->pid)) {
			i++;
			continue;
		}
		program_free(program);
		spans->programs.items[i] = spans->programs.items[--spans->programs.count];
	}
	TRY(follow_leads(spans));
	return forget_ended_threads(spans);
}

static struct error *spans_open(struct target *target, const struct collect_options *options,
				void **state)
{
	struct spans *spans = *state = calloc(1, sizeof(*spans));

	TRY_ALLOC(spans);
	spans->output.accept = accept_event;
	spans->target = target;
	spans->overrides = &options->spans;
	target->threads.watcher = (struct arrival_watcher){ on_arrival, spans };
	return NULL;
}

static struct error *spans_describe(void *state, uint64_t time_ns)
{
	struct spans *spans = state;
	struct timespec real;

	clock_gettime(CLOCK_REALTIME, &real);
	spans->realtime_offset_ns = (uint64_t)real.tv_sec * NS_PER_S + (uint64_t)real.tv_nsec -
				    target_now_ns(spans->target);
	spans->output.start_ns = time_ns;
	return NULL;
}

static void spans_close(void *state)
{
	struct spans *spans = state;

	spans->target->threads.watcher.notify = NULL;
	array_for_each(program, &spans->programs)
		program_free(*program);
	array_free(&spans->programs);
	array_free(&spans->leads);
	map_free(&spans->lead_by_pid);
	map_free(&spans->thread_by_tid);
	free(spans);
}

const struct collector spans_collector = {
	.name = "spans",
	.source = SOURCE_SPANS,
	.open = spans_open,
	.describe = spans_describe,
	.drain = spans_drain,
	.poll = spans_poll,
	.close = spans_close,
};
