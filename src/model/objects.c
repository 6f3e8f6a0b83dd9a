#include "model/objects.h"

#include "base/text.h"
#include "model/build.h"

#include <inttypes.h>
#include <linux/futex.h>

struct futex {
	uint64_t process, address;

	uint64_t frame, file, offset;
};

void objects_init(struct objects *objects)
{
	*objects =
		(struct objects){ SET_KEYED(struct object, name), SET_KEYED(struct futex, frame) };
}

void objects_free(struct objects *objects)
{
	set_free(&objects->all);
	set_free(&objects->futexes);
	map_free(&objects->by_arrival);
}

struct error *add_object(struct model *model, const struct event_object *event)
{
	struct object *object =
		set_put(&model->objects.all, &(struct object){ .place = (uint32_t)event->id });

	TRY_ALLOC(object);
	object->name = object->description = model_text(model, event->name);
	object->kind = event->kind <= OBJECT_CGROUP ? event->kind : OBJECT_OTHER;
	object->peer_pid = (uint32_t)event->peer_pid;
	TRY_ALLOC(object->name);
	return NULL;
}

struct error *add_futex(struct model *model, const struct event_futex *event)
{
	uint32_t thread = find_thread(model, event->thread);

	if (!thread)
		return NULL;

	struct futex *futex =
		set_put(&model->objects.futexes,
			&(struct futex){ model_thread(model, thread)->process, event->address });

	TRY_ALLOC(futex);
	futex->frame = event->frame;
	/* A waker describes a futex without looking for its mapping. */
	if (event->file) {
		futex->file = event->file;
		futex->offset = event->offset;
	}
	return NULL;
}

const char *object_name(const struct model *model, uint32_t id)
{
	uint32_t number = set_find(&model->objects.all, &(struct object){ .place = id });

	return number ? object_at(&model->objects, number)->name : NULL;
}

static struct futex find_futex(const struct model *model, uint32_t thread, uint64_t address)
{
	struct futex key = { model_thread(model, thread)->process, address };
	uint32_t number = set_find(&model->objects.futexes, &key);

	return number ? *(const struct futex *)set_item(&model->objects.futexes, number) : key;
}

const char *futex_symbol(const struct model *model, uint32_t thread, uint64_t address)
{
	return definitions_frame_name(&model->definitions,
				      find_futex(model, thread, address).frame);
}

/* How far "NAME+0xOFFSET" is into NAME, whose length it also yields. */
static uint64_t symbol_offset(const char *symbol, int *length)
{
	const char *plus = strrchr(symbol, '+');

	*length = (int)(plus && text_starts_with(plus, "+0x") ? (size_t)(plus - symbol) :
								strlen(symbol));
	return symbol[*length] ? strtoull(symbol + *length + 1, NULL, 16) : 0;
}

/* How far into its lock the futex lies. glibc's read-write locks and conditions have two each. */
static uint64_t futex_offset(const struct model *model, const struct departure *departure,
			     const char *symbol)
{
	enum {
		CONDITION_BYTES = 48
	};
	uint32_t user = stack_skip(&model->stacks, departure->stack, FRAME_KERNEL);
	const char *module = user ? stack_frame(&model->stacks, user)->module : NULL;
	int length;

	if (!module ||
	    (!text_equal(module, "libc.so.6") &&
	     !stack_has_prefix(&model->stacks, user, "futex_abstimed_wait_common")) ||
	    departure->syscall & SYSCALL_COMPAT)
		return 0;
	if (departure->kind == WAIT_RWLOCK &&
	    stack_has_prefix(&model->stacks, user, "pthread_rwlock_"))
		return 8 + departure->arg0 % 8;
	if (departure->kind == WAIT_BARRIER &&
	    stack_has_prefix(&model->stacks, user, "pthread_barrier_"))
		return 4;
	if (departure->kind != WAIT_CONDVAR)
		return 0;
	/* Where they are depends on the version, but they are near its end. */
	return symbol && symbol_offset(symbol, &length) < CONDITION_BYTES ?
		       symbol_offset(symbol, &length) :
		       departure->arg0 % 8;
}

static const char *lock_name(struct model *model, const char *symbol, uint64_t inside,
			     uint64_t address)
{
	int length = 0;
	uint64_t offset = symbol ? symbol_offset(symbol, &length) : 0;

	if (!symbol || offset < inside)
		return strings_format(&model->stacks.texts, "0x%" PRIx64, address);
	if (offset == inside)
		return strings_add_sized(&model->stacks.texts, symbol, (size_t)length);
	return strings_format(&model->stacks.texts, "%.*s+0x%" PRIx64, length, symbol,
			      offset - inside);
}

static struct error *assign_lock(struct model *model, struct departure *departure)
{
	/* The GIL is one lock, made of several futexes. */
	bool is_gil = departure->kind == WAIT_GIL;
	struct futex futex =
		find_futex(model, departure->thread,
			   is_gil ? gil_address(model, departure->thread) : departure->arg0);
	const char *symbol =
		is_gil ? "GIL" : definitions_frame_name(&model->definitions, futex.frame);
	uint64_t inside = futex_offset(model, departure, symbol);

	departure->object =
		set_add(&model->objects.all,
			&(struct object){ futex.file ? futex.file : futex.process,
					  (futex.file ? futex.offset : futex.address) - inside,
					  futex.file != 0 });
	TRY_ALLOC(departure->object);

	struct object *lock = set_item(&model->objects.all, departure->object);

	if (lock->name)
		return NULL;
	lock->process = (uint32_t)futex.process;
	lock->address = futex.address - inside;
	lock->name = lock->description = lock_name(model, symbol, inside, lock->address);
	lock->first_wait_ns = UINT64_MAX;
	TRY_ALLOC(lock->name);
	lock->has_symbol = !text_starts_with(lock->name, "0x");
	return NULL;
}

/* What the descriptor is says more than the kernel's frames, which may have no names. */
static void assign_descriptor(const struct model *model, struct departure *departure)
{
	static const enum wait_kind kinds[] = {
		[OBJECT_FILE] = WAIT_FILE,     [OBJECT_PIPE] = WAIT_PIPE,
		[OBJECT_SOCKET] = WAIT_SOCKET, [OBJECT_UNIX_SOCKET] = WAIT_SOCKET,
		[OBJECT_CGROUP] = WAIT_OTHER,
	};

	/* A fault in a read's buffer is no wait for what is being read. */
	if (departure->kind == WAIT_PAGE_FAULT)
		return;
	departure->object =
		set_find(&model->objects.all, &(struct object){ .place = departure->raw_object });
	if (departure->object && departure->kind == WAIT_OTHER)
		departure->kind = kinds[object_at(&model->objects, departure->object)->kind];
}

static uint64_t arrival_key(const struct wait *wait)
{
	return (uint64_t)wait->departure << 32 | wait->arrival;
}

/* A join or a wait for a child is for whoever ended it, and that is also a Unix socket's peer. */
static struct error *describe_by_waker(struct model *model, const struct wait *wait,
				       const struct object *object)
{
	const struct arrival *arrival = arrival_of(model, wait);
	bool is_unix = object && object->kind == OBJECT_UNIX_SOCKET;
	enum wait_kind kind = is_unix ? WAIT_SOCKET : wait_kind_of(model, wait);
	const struct thread *waker = arrival->waker ? model_thread(model, arrival->waker) : NULL;
	struct strings *texts = &model->stacks.texts;
	const char *text;

	if (map_get(&model->objects.by_arrival, arrival_key(wait)))
		return NULL;
	if (is_unix && waker && waker->pid)
		text = strings_format(texts, "%s with %s (pid %u)", object->name, waker->program,
				      waker->pid);
	else if (is_unix && object->peer_pid)
		text = strings_format(texts, "%s with pid %u", object->name, object->peer_pid);
	else if (waker && arrival->waker_is_exiting && kind == WAIT_JOIN)
		text = strings_format(texts, "%s (tid %u)", waker->name, waker->tid);
	else if (waker && arrival->waker_is_exiting && kind == WAIT_CHILD)
		text = strings_format(texts, "%s (pid %u)", waker->program, waker->pid);
	else
		return NULL;
	TRY_ALLOC(text &&
		  map_put_pointer(&model->objects.by_arrival, arrival_key(wait), (void *)text));
	return NULL;
}

static struct error *visit_wait(struct model *model, const struct wait *wait)
{
	const struct departure *departure = departure_of(model, wait);
	struct object *object =
		departure->object ? set_item(&model->objects.all, departure->object) : NULL;

	if (object && object->address && departure->stack &&
	    wait->left_ns < object->first_wait_ns) {
		object->first_wait_ns = wait->left_ns;
		object->first_stack = departure->stack;
	}
	if (arrival_of(model, wait)->waker_is_exiting ||
	    (object && object->kind == OBJECT_UNIX_SOCKET))
		return describe_by_waker(model, wait, object);
	return NULL;
}

static struct error *describe_by_first_waiter(struct model *model, struct object *lock)
{
	const struct frame *frame =
		stack_frame(&model->stacks, stack_lead(&model->stacks, lock->first_stack));

	if (!frame->function)
		return NULL;
	if (frame->file && frame->line)
		lock->description = strings_format(
			&model->stacks.texts, "%s, first waited on in %s (%s:%u)", lock->name,
			frame->function, path_basename(frame->file), frame->line);
	else
		lock->description =
			strings_format(&model->stacks.texts, "%s, first waited on in %s",
				       lock->name, frame->function);
	TRY_ALLOC(lock->description);
	return NULL;
}

/* Only glibc's mutexes and those with priority inheritance hold their owner's tid. */
static uint32_t find_owner(const struct model *model, const struct map *thread_by_tid,
			   const struct departure *departure)
{
	uint32_t owner = departure->kind == WAIT_MUTEX ?
				 (uint32_t)map_get(thread_by_tid, departure->owner_tid) :
				 0;
	unsigned int command = departure->arg1 & FUTEX_CMD_MASK;

	if (!owner || owner == departure->thread || !departure->object)
		return 0;
	if (command != FUTEX_LOCK_PI && command != FUTEX_LOCK_PI2 &&
	    !stack_has_prefix(&model->stacks, departure->stack, "pthread_mutex_"))
		return 0;
	if (model_thread(model, owner)->pid == model_thread(model, departure->thread)->pid)
		return owner;
	return object_at(&model->objects, departure->object)->is_shared ? owner : 0;
}

static struct error *assign_owners(struct model *model)
{
	CLEANUP(map_free) struct map thread_by_tid = { 0 };

	array_for_each(thread, &model->threads)
		if (thread->origin != ORIGIN_OUTSIDE)
			TRY_ALLOC(
				map_put(&thread_by_tid, thread->tid, thread_number(model, thread)));
	for (uint32_t number = 1; number <= model->departures.count; number++) {
		struct departure *departure = set_item(&model->departures, number);

		departure->owner = find_owner(model, &thread_by_tid, departure);
	}
	return NULL;
}

struct error *assign_objects(struct model *model)
{
	for (uint32_t number = 1; number <= model->departures.count; number++) {
		struct departure *departure = set_item(&model->departures, number);
		bool on_futex = is_futex(departure->syscall) || is_futex_vector(departure->syscall);

		if (departure->raw_object)
			assign_descriptor(model, departure);
		else if (on_futex && departure->arg0 && departure->kind != WAIT_JOIN &&
			 departure->kind != WAIT_PAGE_FAULT && departure->state != STATE_STOPPED)
			TRY(assign_lock(model, departure));
	}
	array_for_each(thread, &model->threads)
		array_for_each(wait, &thread->waits)
			TRY(visit_wait(model, wait));
	for (uint32_t number = 1; number <= model->objects.all.count; number++) {
		struct object *object = set_item(&model->objects.all, number);

		if (object->first_stack && !object->has_symbol)
			TRY(describe_by_first_waiter(model, object));
	}
	return assign_owners(model);
}

const char *wait_object(const struct model *model, const struct wait *wait)
{
	const char *text = map_get_pointer(&model->objects.by_arrival, arrival_key(wait));
	uint32_t object = departure_of(model, wait)->object;

	return text || !object ? text : object_at(&model->objects, object)->description;
}
