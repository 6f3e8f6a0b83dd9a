#include "model/python.h"

#include "base/text.h"
#include "model/build.h"

/* A path within the standard library, or "". */
static const char *in_library(const char *path)
{
	static const char folder[] = "/python3.";
	const char *rest = "";

	while (path && (path = strstr(path, folder))) {
		path += strlen(folder);
		path += strspn(path, "0123456789");
		if (*path == '/')
			rest = path + 1;
	}
	return rest;
}

bool python_file_is_runtime(const char *path)
{
	static const char *const files[] = {
		"threading.py",	    "queue.py",	 "selectors.py",
		"subprocess.py",    "socket.py", "concurrent/futures/",
		"multiprocessing/",
	};
	const char *rest = in_library(path);

	for (size_t i = 0; i < COUNT_OF(files); i++)
		if (text_starts_with(rest, files[i]))
			return true;
	return false;
}

/* Before 3.11 a function's name lacks its class. */
static bool is_function(const struct frame *frame, const char *file, const char *function)
{
	const char *dot = frame->function ? strrchr(frame->function, '.') : NULL;

	return frame->function && text_equal(in_library(frame->file), file) &&
	       text_equal(dot ? dot + 1 : frame->function, function);
}

static enum wait_kind by_condition_user(const struct stack_table *stacks, uint32_t stack)
{
	for (; stack; stack = stack_caller(stacks, stack)) {
		const struct frame *frame = stack_frame(stacks, stack);

		if (!(frame->flags & FRAME_RUNTIME))
			break;
		if (is_function(frame, "threading.py", "_wait"))
			return WAIT_BARRIER;
		if (is_function(frame, "threading.py", "acquire"))
			return WAIT_SEMAPHORE;
	}
	return WAIT_CONDVAR;
}

/* Python builds all of its ways to wait on one lock, which is a semaphore to the C library. */
static enum wait_kind by_python_caller(const struct stack_table *stacks,
				       const struct departure *departure)
{
	uint32_t stack = stack_skip(stacks, departure->stack, FRAME_KERNEL);
	enum wait_kind direct = WAIT_MUTEX;

	for (; stack; stack = stack_caller(stacks, stack)) {
		const struct frame *frame = stack_frame(stacks, stack);
		const char *module = frame->module ? frame->module : "";

		if (frame->flags & FRAME_PYTHON)
			break;
		if (!(frame->flags & FRAME_RUNTIME) ||
		    text_starts_with(module, "_multiprocessing.") ||
		    text_starts_with(module, "_ctypes."))
			return departure->kind;
		if (text_starts_with(module, "_queue.") ||
		    (frame->function && text_starts_with(frame->function, "_queue_SimpleQueue")))
			direct = WAIT_CONDVAR;
	}
	if (!stack)
		return departure->kind;

	const struct frame *frame = stack_frame(stacks, stack);

	if (is_function(frame, "threading.py", "wait"))
		return by_condition_user(stacks, stack);
	if (is_function(frame, "threading.py", "join") ||
	    is_function(frame, "threading.py", "_wait_for_tstate_lock") ||
	    is_function(frame, "threading.py", "_shutdown"))
		return WAIT_JOIN;
	return is_function(frame, "concurrent/futures/thread.py", "_worker") ? WAIT_CONDVAR :
									       direct;
}

static struct gil *gil_of(const struct model *model, uint32_t thread)
{
	uint64_t number = map_get(&model->gils.by_process, model_thread(model, thread)->process);

	return number ? &model->gils.list.items[number - 1] : NULL;
}

uint64_t gil_address(const struct model *model, uint32_t thread)
{
	return gil_of(model, thread)->address;
}

struct error *add_gil(struct model *model, uint64_t time_ns, const struct event_gil *event)
{
	uint32_t thread = find_thread(model, event->thread);
	struct gils *gils = &model->gils;

	if (!thread_is_recorded(model, thread))
		return NULL;

	uint32_t process = model_thread(model, thread)->process;

	if (!map_get(&gils->by_process, process))
		TRY_ALLOC(array_push(&gils->list, (struct gil){ 0 }) &&
			  map_put(&gils->by_process, process, gils->list.count));

	struct gil *gil = &gils->list.items[map_get(&gils->by_process, process) - 1];

	gil->address = event->address;
	gil->size = event->size;
	TRY_ALLOC(array_push(&gil->sightings,
			     (struct gil_sighting){ time_ns, find_thread(model, event->holder) }));
	return NULL;
}

/* The last other thread that was seen with the GIL during the wait, or else the next to be. */
static uint32_t holder_during(const struct model *model, const struct gil *gil,
			      const struct wait *wait)
{
	uint32_t waiter = departure_of(model, wait)->thread;
	size_t after = array_lower_bound(&gil->sightings, time_ns, wait->woken_ns + 1);

	for (size_t i = after ? after - 1 : 0; i <= after && i < gil->sightings.count; i++) {
		uint32_t holder = gil->sightings.items[i].holder;

		if (holder != waiter && thread_is_recorded(model, holder) &&
		    model_thread(model, holder)->first_ns < wait->woken_ns &&
		    model_thread(model, holder)->last_ns >= wait->woken_ns)
			return holder;
	}
	return 0;
}

/* Its last sample during the wait, or else where it was off the CPU at the end; or 0. */
static uint32_t stack_during(const struct model *model, const struct thread *holder,
			     const struct wait *wait)
{
	size_t samples = array_lower_bound(&holder->samples, time_ns, wait->woken_ns + 1);
	size_t waits = array_lower_bound(&holder->waits, left_ns, wait->woken_ns + 1);

	if (samples && holder->samples.items[samples - 1].time_ns >= wait->left_ns)
		return holder->samples.items[samples - 1].raw_stack;
	if (waits && holder->waits.items[waits - 1].ran_ns >= wait->left_ns)
		return departure_of(model, &holder->waits.items[waits - 1])->raw_stack;
	return 0;
}

static struct error *blame_holder(struct model *model, const struct gil *gil, struct wait *wait)
{
	struct arrival arrival = *arrival_of(model, wait);

	if (departure_of(model, wait)->kind != WAIT_GIL || arrival.source != WAKE_TIMER)
		return NULL;
	arrival.waker = holder_during(model, gil, wait);
	if (!arrival.waker)
		return NULL;
	arrival.source = WAKE_TASK;
	arrival.raw_stack = stack_during(model, model_thread(model, arrival.waker), wait);
	wait->arrival = set_add(&model->arrivals, &arrival);
	TRY_ALLOC(wait->arrival);
	return NULL;
}

struct error *explain_python_waits(struct model *model)
{
	if (!model->gils.list.count)
		return NULL;
	for (uint32_t number = 1; number <= model->departures.count; number++) {
		struct departure *departure = set_item(&model->departures, number);
		const struct gil *gil = gil_of(model, departure->thread);
		enum wait_kind kind = departure->kind;

		if (!gil || (kind != WAIT_FUTEX && kind != WAIT_SEMAPHORE && kind != WAIT_CONDVAR &&
			     kind != WAIT_MUTEX))
			continue;
		if (departure->arg0 - gil->address < gil->size)
			departure->kind = WAIT_GIL;
		else if (kind != WAIT_MUTEX)
			departure->kind = by_python_caller(&model->stacks, departure);
	}
	array_for_each(thread, &model->threads) {
		const struct gil *gil = gil_of(model, thread_number(model, thread));

		for (size_t i = 0; gil && i < thread->waits.count; i++)
			TRY(blame_holder(model, gil, &thread->waits.items[i]));
	}
	return NULL;
}

void gils_free(struct gils *gils)
{
	array_for_each(gil, &gils->list)
		array_free(&gil->sightings);
	array_free(&gils->list);
	map_free(&gils->by_process);
}
