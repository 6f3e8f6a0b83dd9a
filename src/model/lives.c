/* Threads' births, execs and exits. */
#include "model/build.h"

uint32_t find_thread(struct model *model, uint64_t id)
{
	uint32_t number = id ? (uint32_t)map_get(&model->thread_by_id, id) : 0;

	model->definitions.undefined += id && !number;
	return number;
}

uint32_t thread_first_life(const struct model *model, uint32_t number)
{
	while (model_thread(model, number)->began_by_exec)
		number = model_thread(model, number)->creator;
	return number;
}

uint32_t thread_that_ended(const struct model *model, uint32_t number)
{
	const struct thread *thread = model_thread(model, number),
			    *first = model_thread(model, thread->process);

	if (first->ender)
		return first->ender;
	return thread->exit_status & 0x7f && first->exit_status == thread->exit_status ?
		       thread->process :
		       number;
}

uint32_t thread_parent_pid(const struct model *model, uint32_t number)
{
	const struct thread *thread = model_thread(model, model_thread(model, number)->process);

	/* A creator always has a lower number, so this ends. */
	while (thread->creator && model_thread(model, thread->creator)->pid == thread->pid)
		thread = model_thread(model, model_thread(model, thread->creator)->process);
	return thread->creator ? model_thread(model, thread->creator)->pid : 0;
}

/* Arguments end with NULs, and are shown with spaces between them. */
static struct error *intern_command(struct model *model, struct wire_text arguments,
				    const char **command)
{
	while (arguments.size && !arguments.data[arguments.size - 1])
		arguments.size--;
	if (!arguments.size)
		return NULL;

	AUTO_FREE char *joined = malloc(arguments.size);

	TRY_ALLOC(joined);
	for (size_t i = 0; i < arguments.size; i++)
		joined[i] = (char)(arguments.data[i] ? arguments.data[i] : ' ');
	*command = model_text(model, (struct wire_text){ joined, arguments.size });
	TRY_ALLOC(*command);
	return NULL;
}

/* The thread whose program and command a new one takes: one of its process, or its parent. */
static const struct thread *relative_of(const struct model *model, const struct thread *thread)
{
	uint32_t known = (uint32_t)map_get(&model->process_by_pid, thread->pid);

	if (thread->origin == ORIGIN_CREATED && thread_is_recorded(model, thread->creator))
		return model_thread(model, thread->creator);
	if (!known || thread->origin == ORIGIN_OUTSIDE || thread->tid == thread->pid)
		return NULL;
	return model_thread(model, known);
}

static struct error *append(struct model *model, uint64_t id, struct thread *thread)
{
	uint32_t number = (uint32_t)model->threads.count + 1;

	if (!thread->process) {
		thread->process = number;
		if (thread->origin != ORIGIN_OUTSIDE)
			TRY_ALLOC(map_put(&model->process_by_pid, thread->pid, number));
	}
	TRY_ALLOC(array_push(&model->threads, *thread) &&
		  map_put(&model->thread_by_id, id, number));
	return NULL;
}

struct error *add_thread(struct model *model, uint64_t time_ns, const struct event_thread *event)
{
	uint32_t known = (uint32_t)map_get(&model->thread_by_id, event->id);
	struct thread thread = {
		.pid = (uint32_t)event->pid,
		.tid = (uint32_t)event->tid,
		.name = model_text(model, event->name),
		.started_ns = event->started_ns,
		.first_ns = time_ns,
		.last_ns = time_ns,
		.first_cpu = event->state == STATE_RUNNING ? (uint32_t)event->cpu + 1 : 0,
		.creator = find_thread(model, event->creator),
		.origin = event->origin <= ORIGIN_COMMAND ? event->origin : ORIGIN_ATTACHED,
	};

	TRY_ALLOC(thread.name);
	/* Each CPU describes an outside task for itself. */
	if (known && thread.origin == ORIGIN_OUTSIDE &&
	    model_thread(model, known)->name == thread.name &&
	    model_thread(model, known)->started_ns == thread.started_ns)
		return NULL;

	const struct thread *relative = relative_of(model, &thread);

	thread.program = relative ? relative->program : thread.name;
	thread.command = relative ? relative->command : NULL;
	thread.process = relative && relative->pid == thread.pid ? relative->process : 0;
	TRY(intern_command(model, event->command, &thread.command));
	TRY(append(model, event->id, &thread));
	if (thread.origin == ORIGIN_COMMAND)
		model->command_thread = (uint32_t)model->threads.count;
	/* With no kernel events, all that a thread does is a gap in the recording. */
	if (model->target == TARGET_LIBRARY)
		return begin_wait(model, time_ns,
				  &(struct departure){ .thread = (uint32_t)model->threads.count,
						       .state = STATE_UNKNOWN });
	if (thread.origin == ORIGIN_OUTSIDE || event->state == STATE_RUNNING)
		return NULL;
	return begin_wait(
		model, time_ns,
		&(struct departure){
			.thread = (uint32_t)model->threads.count,
			.state = event->state < STATE_DEAD ? event->state : STATE_UNKNOWN,
			.syscall = (uint32_t)event->syscall,
			.arg0 = is_futex_vector((uint32_t)event->syscall) ? 0 : event->arg0,
			.arg1 = (uint32_t)event->arg1,
		});
}

void end_thread(struct thread *thread, uint64_t time_ns)
{
	struct wait *wait = open_wait(thread);

	if (thread->has_ended)
		return;
	thread->has_ended = true;
	thread->last_ns = MAX(time_ns, thread->first_ns);
	if (wait) {
		thread->last_ns = wait->ran_ns = MAX(thread->last_ns, wait->left_ns);
		wait->woken_ns = MIN(wait->woken_ns, wait->ran_ns);
	}
}

struct error *add_exec(struct model *model, uint64_t time_ns, const struct event_exec *event)
{
	uint32_t number = find_thread(model, event->thread);

	if (!thread_is_recorded(model, number))
		return NULL;

	struct thread *before = model_thread(model, number);
	struct thread after = {
		.pid = before->pid,
		.tid = (uint32_t)event->tid,
		.name = model_text(model, event->name),
		.started_ns = before->started_ns,
		.first_ns = time_ns,
		.creator = number,
		.origin = ORIGIN_CREATED,
		.began_by_exec = true,
	};

	TRY_ALLOC(after.name);
	after.program = after.name;
	after.first_cpu = before->waits.count ?
				  arrival_of(model, array_last(&before->waits))->cpu + 1U :
				  before->first_cpu;
	TRY(intern_command(model, event->command, &after.command));
	/* A started command's recording begins inside this exec. */
	if (before->origin == ORIGIN_COMMAND && !model->command_has_begun) {
		model->command_has_begun = true;
		before->command = after.command;
		return NULL;
	}
	end_thread(before, time_ns);
	before->successor = (uint32_t)model->threads.count + 1;
	return append(model, event->thread, &after);
}

struct error *add_rename(struct model *model, const struct event_rename *event)
{
	uint32_t number = find_thread(model, event->thread);
	const char *name = model_text(model, event->name);

	TRY_ALLOC(name);
	if (number)
		model_thread(model, number)->name = name;
	return NULL;
}

void add_exit(struct model *model, uint64_t time_ns, const struct event_exit *event)
{
	uint32_t number = find_thread(model, event->thread);

	if (!number)
		return;

	struct thread *thread = model_thread(model, number);

	thread->exit_ns = time_ns;
	thread->exit_status = (uint32_t)event->status;
	thread->ends_process = event->ends_process;
	if (thread->ends_process && !model_thread(model, thread->process)->ender)
		model_thread(model, thread->process)->ender = number;
}
