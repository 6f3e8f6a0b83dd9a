#include "target/threads.h"

#include "base/file.h"
#include "target/objects.h"
#include "target/proc.h"

static struct wire_text name_of(const char name[NAME_BYTES])
{
	return (struct wire_text){ name, strnlen(name, NAME_BYTES) };
}

static void forget(struct threads *threads, struct live_thread *thread)
{
	threads->listed_alive -= thread->is_listed;
	map_remove(&threads->by_id, thread->id);
	if (thread->space)
		spaces_leave(&threads->spaces, thread->space);
	free(thread);
}

struct error *threads_note_left(struct threads *threads, uint32_t id, enum thread_state state,
				uint64_t left_ns, uint64_t time_ns)
{
	struct live_thread *thread = map_get_pointer(&threads->by_id, id);

	if (!thread)
		return NULL;
	if (state == STATE_DEAD) {
		forget(threads, thread);
		return NULL;
	}
	thread->left_ns = left_ns;
	thread->left_event_ns = time_ns;
	thread->lacks_stack = true;
	if (!thread->is_queued)
		TRY_ALLOC(array_push(&threads->stackless, id));
	thread->is_queued = true;
	return NULL;
}

void threads_note_ran(struct threads *threads, uint32_t id)
{
	struct live_thread *thread = map_get_pointer(&threads->by_id, id);

	if (thread)
		thread->lacks_stack = false;
}

pid_t threads_next_stackless(struct threads *threads, size_t *cursor, uint64_t before_ns)
{
	while (*cursor < threads->stackless.count) {
		uint32_t *entry = &threads->stackless.items[*cursor];
		struct live_thread *thread = map_get_pointer(&threads->by_id, *entry);

		if (thread && thread->lacks_stack && thread->left_event_ns > before_ns) {
			++*cursor;
			continue;
		}
		*entry = threads->stackless.items[--threads->stackless.count];
		if (!thread)
			continue;
		thread->is_queued = false;
		if (thread->lacks_stack)
			return thread->tid;
	}
	return 0;
}

static bool is_listed(const struct target_spec *spec, const struct thread_record *record)
{
	array_for_each(id, &spec->ids)
		if ((uint32_t)*id == (spec->kind == TARGET_THREADS ? record->tid : record->pid))
			return true;
	return false;
}

static struct error *find_space(struct threads *threads, const struct thread_record *record,
				struct space **space)
{
	struct live_thread *creator = map_get_pointer(&threads->by_id, record->creator);

	if (record->origin != ORIGIN_CREATED || record->tid != record->pid)
		return spaces_join(&threads->spaces, (pid_t)record->pid, space);
	/* The child may be gone too soon to be read itself. */
	if (creator && creator->space->is_stale)
		TRY(spaces_refresh(&threads->spaces, creator->space, creator->tid));
	return spaces_fork(&threads->spaces, creator ? creator->space : NULL, (pid_t)record->pid,
			   space);
}

static struct error *remember(struct threads *threads, const struct thread_record *record,
			      uint64_t time_ns, struct live_thread **out)
{
	AUTO_FREE struct live_thread *thread = calloc(1, sizeof(*thread));

	TRY_ALLOC(thread && map_put_pointer(&threads->by_id, record->header.thread, thread));
	*thread = (struct live_thread){
		.id = record->header.thread,
		.tid = (pid_t)record->tid,
		.is_listed = is_listed(threads->spec, record),
	};
	threads->listed_alive += thread->is_listed;
	*out = take_pointer(&thread);
	TRY(find_space(threads, record, &(*out)->space));
	if (record->origin != ORIGIN_ATTACHED || record->state == STATE_RUNNING)
		return NULL;
	return threads_note_left(threads, (*out)->id, record->state, record->header.time_ns,
				 time_ns);
}

static struct error *announce(const struct threads *threads, struct arrival_notice notice)
{
	const struct arrival_watcher *watcher = &threads->watcher;

	return watcher->notify ? watcher->notify(watcher->context, &notice) : NULL;
}

static struct error *on_thread(struct threads *threads, const struct thread_record *record,
			       uint64_t time_ns)
{
	char command[COMMAND_BYTES + 1];
	ssize_t command_bytes = 0;

	if (record->origin != ORIGIN_OUTSIDE) {
		struct live_thread *thread = NULL;

		if (record->state == STATE_DEAD)
			return NULL;
		TRY(remember(threads, record, time_ns, &thread));
		TRY(announce(threads, (struct arrival_notice){
					      .thread = thread->id,
					      .own_tid = record->own_tid,
					      .pid = (pid_t)record->pid,
					      .is_attached = record->origin == ORIGIN_ATTACHED,
					      .is_new_program = record->origin == ORIGIN_CREATED &&
								record->tid == record->pid,
				      }));
		if (thread->space->is_stale && thread->space->users == 1)
			command_bytes =
				read_small_file(command, sizeof(command), "/proc/%d/cmdline",
						proc_number((pid_t)record->pid));
		/* BPF must know of an interpreter before it takes the first stack. */
		if (thread->space->is_stale && record->origin == ORIGIN_ATTACHED)
			TRY(spaces_refresh(&threads->spaces, thread->space, thread->tid));
	}
	return EMIT(threads->sink, thread, time_ns, .id = record->header.thread, .pid = record->pid,
		    .tid = record->tid, .started_ns = record->started_ns,
		    .name = name_of(record->name),
		    .command = { command, (size_t)MAX(command_bytes, 0) }, .origin = record->origin,
		    .creator = record->creator, .state = record->state, .cpu = record->cpu,
		    .syscall = record->call.syscall, .arg0 = record->call.arg0,
		    .arg1 = record->call.arg1);
}

static struct error *on_exec(struct threads *threads, struct live_thread *thread,
			     const struct exec_record *record, uint64_t time_ns)
{
	thread->tid = (pid_t)record->tid;
	TRY(announce(threads, (struct arrival_notice){ .thread = thread->id,
						       .own_tid = record->own_tid,
						       .pid = thread->tid,
						       .is_new_program = true }));
	return EMIT(threads->sink, exec, time_ns, .thread = thread->id, .tid = record->tid,
		    .name = name_of(record->name),
		    .command = { record->command, MIN(record->command_bytes, COMMAND_BYTES) });
}

static struct error *on_stack(struct threads *threads, struct live_thread *thread,
			      const struct stack_record *record, uint64_t time_ns)
{
	uint32_t stack = 0;

	if (record->header.type == RECORD_WAIT_STACK && record->left_ns != thread->left_ns)
		return NULL;
	if (thread->space->is_stale && record->has_user_stack)
		TRY(spaces_refresh(&threads->spaces, thread->space, thread->tid));
	TRY(stacks_define(&threads->stacks, record, thread->space, time_ns, &stack));
	if (record->header.type == RECORD_SAMPLE)
		return EMIT(threads->sink, sample, time_ns, .thread = thread->id,
			    .cpu = record->header.cpu, .stack = stack);
	if (record->header.type == RECORD_WAKER_STACK)
		return EMIT(threads->sink, waker_stack, time_ns, .thread = record->woken,
			    .stack = stack);
	if (record->header.type == RECORD_CALL_STACK)
		return EMIT(threads->sink, syscall_stack, time_ns, .thread = thread->id,
			    .stack = stack);
	thread->lacks_stack = false;
	return EMIT(threads->sink, wait_stack, time_ns, .thread = thread->id,
		    .left_ago_ns = time_ns - thread->left_event_ns, .object = record->object,
		    .owner = record->owner, .stack = stack);
}

static struct error *on_futex(struct threads *threads, struct live_thread *thread,
			      const struct futex_record *record, uint64_t time_ns)
{
	uint32_t frame = 0;

	if (thread->space->is_stale)
		TRY(spaces_refresh(&threads->spaces, thread->space, thread->tid));
	TRY(stacks_define_variable(&threads->stacks, thread->space, record->address, time_ns,
				   &frame));
	return EMIT(threads->sink, futex, time_ns, .thread = thread->id, .address = record->address,
		    .frame = frame, .file = record->file, .offset = record->offset);
}

struct error *threads_handle(struct threads *threads, const struct record_header *record,
			     uint64_t time_ns)
{
	if (record->type == RECORD_THREAD)
		return on_thread(threads, (const void *)record, time_ns);
	if (record->type == RECORD_OBJECT)
		return emit_object(threads->sink, (const void *)record, time_ns);

	struct live_thread *thread = map_get_pointer(&threads->by_id, record->thread);

	if (!thread)
		return NULL;
	switch (record->type) {
	case RECORD_EXEC:
		return on_exec(threads, thread, (const void *)record, time_ns);
	case RECORD_RENAME:
		return EMIT(threads->sink, rename, time_ns, .thread = thread->id,
			    .name = name_of(((const struct rename_record *)record)->name));
	case RECORD_EXIT:
		return EMIT(threads->sink, exit, time_ns, .thread = thread->id,
			    .status = ((const struct exit_record *)record)->status,
			    .ends_process = ((const struct exit_record *)record)->ends_process);
	case RECORD_FUTEX:
		return on_futex(threads, thread, (const void *)record, time_ns);
	case RECORD_LEAVE:
		forget(threads, thread);
		return EMIT(threads->sink, leave, time_ns, .thread = record->thread);
	default:
		return on_stack(threads, thread, (const void *)record, time_ns);
	}
}

void threads_free(struct threads *threads)
{
	map_for_each(slot, &threads->by_id) {
		struct live_thread *thread = slot->pointer;

		if (thread->space)
			spaces_leave(&threads->spaces, thread->space);
		free(thread);
	}
	map_free(&threads->by_id);
	array_free(&threads->stackless);
	stacks_free(&threads->stacks);
	spaces_free(&threads->spaces);
}
