/* The hot path: a thread writes an event to its own ring. */
#include "process.h"
#include "wire/ticks.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <unistd.h>

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COLD __attribute__((cold, noinline))

_Static_assert((int)WALLPATH_BEGIN == CLIENT_BEGIN && (int)WALLPATH_EPOCH == CLIENT_EPOCH &&
		       (int)WALLPATH_CAUSES_MAX == CLIENT_CAUSES &&
		       (int)WALLPATH_PAYLOAD_MAX == CLIENT_PAYLOAD_BYTES,
	       "the interface and the rings must agree");

enum {
	DEPTH_MAX = 256,
	CACHE_BITS = 8,
	RETRY_EVENTS = 1024, /* between attempts of a thread that found no ring */
	ID_BASE_BITS = 52,
};

struct open_span {
	uint64_t id, request;
};

struct known_label {
	const char *scope, *name; /* if they are constants of the program's, and otherwise NULL */
	const struct client_label *label;
	uint32_t index;
	bool is_enabled;
};

struct writer {
	const uint32_t *current_session;
	uint32_t session;
	bool is_deterministic, counts_ticks;
	struct client_ring *ring;
	struct client_event *events;
	uint32_t slot, capacity, drain_events, depth;
	uint64_t head;
	uint64_t look_at;  /* the head at which to read the tail again */
	uint64_t woken_at; /* 1 + the tail when the reader was last woken */
	uint64_t id_base;
	struct open_span open[DEPTH_MAX + 1]; /* the first is no span */
	struct known_label labels[1 << CACHE_BITS];
};

/* It is small, as a library from dlopen() has little room in this model. */
static __thread struct {
	struct writer *writer;
	uint64_t sequence;
	uint32_t refusals;
	volatile bool is_busy;
} self __attribute__((tls_model("initial-exec")));

static pthread_key_t exit_key;
static bool has_exit_key;

/* Deterministic mode's latest time and sequence number, which change together. */
static _Alignas(128) unsigned __int128 order;

bool emit_set_busy(bool is_busy)
{
	bool was_busy = self.is_busy;

	self.is_busy = is_busy;
	return was_busy;
}

static void free_writer(void)
{
	if (self.writer)
		munmap(self.writer, sizeof(*self.writer));
	self.writer = NULL;
}

static void at_thread_exit(void *unused)
{
	self.is_busy = true;
	pthread_mutex_lock(&process.lock);
	if (self.writer && self.writer->ring)
		memory_release_ring(self.writer->ring);
	pthread_mutex_unlock(&process.lock);
	free_writer();
	self.is_busy = false;
}

void emit_prepare(void)
{
	has_exit_key = pthread_key_create(&exit_key, at_thread_exit) == 0;
}

void emit_forget(void)
{
	free_writer();
	self.sequence = self.refusals = 0;
	order = 0;
}

/* An event that depends on another thread's must not read the clock ahead of that dependence. */
static inline uint64_t read_clock(const struct writer *writer, bool in_order)
{
	if (UNLIKELY(!writer->counts_ticks))
		return clock_ns(CLOCK_MONOTONIC);
	return in_order ? ticks_now_in_order() : ticks_now();
}

/* Takes the next sequence number, and makes `*time_ns` later than that of the one before. */
static uint64_t next_in_order(uint64_t *time_ns)
{
	unsigned __int128 seen = 0, expected, next;

	do {
		expected = seen;
		if (*time_ns <= (uint64_t)(seen >> 64))
			*time_ns = (uint64_t)(seen >> 64) + 1;
		next = (unsigned __int128)*time_ns << 64 | ((uint64_t)seen + 1);
		seen = __sync_val_compare_and_swap(&order, expected, next);
	} while (seen != expected);
	return (uint64_t)next;
}

static inline void publish(struct writer *writer)
{
	if (++writer->slot == writer->capacity)
		writer->slot = 0;
	STORE(writer->ring->head, ++writer->head);
}

static uint64_t random_id_base(void)
{
	uint64_t bits;

	if (getrandom(&bits, sizeof(bits), GRND_NONBLOCK) != sizeof(bits))
		bits = (clock_ns(CLOCK_REALTIME) ^ (uint64_t)gettid() << 40) * 0x9e3779b97f4a7c15;
	return bits >> (64 - ID_BASE_BITS);
}

static void announce_thread(struct writer *writer)
{
	struct client_event *event = &writer->events[writer->slot];

	*event = (struct client_event){ .time = read_clock(writer, true),
					.kind = CLIENT_THREAD,
					.id = (uint64_t)gettid() };
	prctl(PR_GET_NAME, event->payload);
	event->payload_bytes = (uint8_t)strlen(event->payload);
	publish(writer);
}

static bool join_session(struct writer *writer, uint32_t session)
{
	struct client_settings *settings = &process.memory->active;

	pthread_mutex_lock(&process.lock);
	if (writer->ring)
		memory_release_ring(writer->ring);
	/* One more slot holds the thread's announcement. */
	writer->ring = memory_claim_ring(session, settings->buffer_events + 1);
	pthread_mutex_unlock(&process.lock);
	writer->current_session = &process.memory->session;
	writer->session = writer->ring ? session : UINT32_MAX;
	if (!writer->ring)
		return false;
	writer->events = (void *)((char *)process.memory + writer->ring->offset);
	writer->capacity = writer->ring->capacity;
	writer->look_at = writer->head = writer->ring->head;
	writer->slot = (uint32_t)(writer->head % writer->capacity);
	writer->woken_at = writer->depth = 0;
	writer->drain_events = settings->drain_events;
	writer->is_deterministic = settings->deterministic == CLIENT_ON;
	writer->counts_ticks = process.memory->counts_ticks;
	writer->id_base = writer->is_deterministic ? 0 : random_id_base();
	memset(writer->labels, 0, sizeof(writer->labels));
	announce_thread(writer);
	return true;
}

static void drop_without_ring(void)
{
	if (LOAD(process.has_started) && process.memory && LOAD(process.memory->session))
		__atomic_fetch_add(&process.memory->dropped, 1, __ATOMIC_RELAXED);
}

static bool make_writer(void)
{
	/* Not malloc(): the caller may be an allocator, or a signal handler. */
	void *writer = mmap(NULL, sizeof(struct writer), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (writer == MAP_FAILED)
		return false;
	self.writer = writer;
	if (has_exit_key)
		pthread_setspecific(exit_key, writer);
	return true;
}

/* The calling thread's writer for the current session, or NULL if the event goes nowhere. */
COLD static struct writer *find_writer(void)
{
	int error = errno, cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);

	uint32_t session = process_start() ? LOAD(process.memory->session) : 0;
	bool has_joined = session && self.refusals % RETRY_EVENTS == 0 &&
			  (self.writer || make_writer()) && join_session(self.writer, session);

	if (session && !has_joined) {
		self.refusals++;
		drop_without_ring();
	}
	pthread_setcancelstate(cancel_state, NULL);
	errno = error;
	return has_joined ? self.writer : NULL;
}

COLD static bool learn_label(struct known_label *known, const char *scope, const char *name)
{
	int index = memory_find_label(scope, name);

	if (index < 0) {
		if (client_scope_is_enabled(&process.memory->active, scope))
			drop_without_ring();
		return false;
	}

	bool is_constant = memory_is_constant(scope) && memory_is_constant(name);

	known->scope = is_constant ? scope : NULL;
	known->name = is_constant ? name : NULL;
	known->index = (uint32_t)index;
	known->label = &process.memory->labels[index];
	known->is_enabled = client_scope_is_enabled(&process.memory->active, known->label->scope);
	return true;
}

/* Unless they are constants, the texts are compared: a caller may reuse its buffer. */
static inline const struct known_label *find_label(struct writer *writer, const char *scope,
						   const char *name)
{
	uint64_t hash = ((uintptr_t)name + 3 * (uintptr_t)scope) * 0x9e3779b97f4a7c15;
	struct known_label *known = &writer->labels[hash >> (64 - CACHE_BITS)];

	if (UNLIKELY(known->name != name || known->scope != scope) &&
	    (!known->label || !label_is(known->label, scope, name)) &&
	    !learn_label(known, scope, name))
		return NULL;
	return known->is_enabled ? known : NULL;
}

/* Reads the reader's cache line, and wakes it if this event reaches the mark. */
COLD static bool find_room(struct writer *writer)
{
	uint64_t tail = LOAD(writer->ring->tail), held = writer->head - tail;
	uint64_t mark = tail + writer->drain_events, end = tail + writer->capacity;

	if (held >= writer->drain_events && writer->woken_at != tail + 1) {
		writer->woken_at = tail + 1;
		process_wake_reader();
	}
	if (held >= writer->drain_events)
		mark = writer->head + writer->drain_events;
	writer->look_at = mark < end ? mark : end;
	if (held < writer->capacity)
		return true;
	STORE(writer->ring->dropped, writer->ring->dropped + 1);
	return false;
}

COLD static void remove_open(struct writer *writer, uint32_t at)
{
	memmove(&writer->open[at], &writer->open[at + 1],
		(writer->depth-- - at) * sizeof(*writer->open));
}

static inline void close_span(struct writer *writer, uint64_t id)
{
	uint32_t at = writer->depth;

	while (at && writer->open[at].id != id)
		at--;
	if (at && at == writer->depth)
		writer->depth--;
	else if (at)
		remove_open(writer, at);
}

/* A caller that was built against another version has more fields, or fewer. */
static const struct wallpath_details *widen(const struct wallpath_details *given,
					    struct wallpath_details *copy)
{
	if (given->size >= sizeof(*copy))
		return given;
	memset(copy, 0, sizeof(*copy));
	return memcpy(copy, given, given->size);
}

static void add_details(struct client_event *event, const struct wallpath_details *details)
{
	event->resource = details->resource;
	for (size_t i = 0; i < CLIENT_CAUSES; i++)
		if (details->causes[i])
			event->causes[event->cause_count++] = details->causes[i];
	if (!details->payload)
		return;
	event->payload_bytes = details->payload_size < CLIENT_PAYLOAD_BYTES ?
				       (uint8_t)details->payload_size :
				       CLIENT_PAYLOAD_BYTES;
	memcpy(event->payload, details->payload, event->payload_bytes);
}

static inline uint64_t write_event(struct writer *writer, enum wallpath_kind kind, uint32_t label,
				   int64_t value, const struct wallpath_details *details)
{
	struct wallpath_details copy;
	struct open_span outer = writer->open[kind == WALLPATH_END ? 0 : writer->depth];
	bool has_room = !UNLIKELY(writer->head >= writer->look_at) || find_room(writer);
	bool may_depend = kind == WALLPATH_END && writer->open[writer->depth].id != (uint64_t)value;
	uint64_t time = read_clock(writer, may_depend || details);
	uint64_t sequence =
		UNLIKELY(writer->is_deterministic) ? next_in_order(&time) : ++self.sequence;
	uint64_t id = kind == WALLPATH_END ? (uint64_t)value : writer->id_base + sequence;

	if (details) {
		details = widen(details, &copy);
		if (details->request)
			outer.request = details->request;
	}
	if (kind == WALLPATH_END)
		close_span(writer, id);
	if (kind == WALLPATH_BEGIN) {
		if (UNLIKELY(writer->depth == DEPTH_MAX))
			remove_open(writer, 1);
		writer->open[++writer->depth] = (struct open_span){ id, outer.request };
	}
	if (UNLIKELY(!has_room))
		return id;

	struct client_event *event = &writer->events[writer->slot];

	event->time = time;
	event->sequence = sequence;
	event->id = id;
	event->parent = outer.id;
	event->request = outer.request;
	event->resource = 0;
	event->value = value;
	event->label = label;
	event->kind = (uint8_t)kind;
	event->cause_count = event->payload_bytes = 0;
	if (details)
		add_details(event, details);
	publish(writer);
	/* The reader had these lines last, and fetching them takes longer than an event does. */
	__builtin_prefetch(event + 8, 1);
	return id;
}

wallpath_id wallpath_emit(enum wallpath_kind kind, const char *scope, const char *name,
			  int64_t value, const struct wallpath_details *details)
{
	if (UNLIKELY(wallpath_gate[0] || kind < WALLPATH_BEGIN || kind > WALLPATH_EPOCH))
		return 0;
	/* A signal handler has interrupted the library. */
	if (UNLIKELY(self.is_busy)) {
		drop_without_ring();
		return 0;
	}
	self.is_busy = true;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);

	struct writer *writer = self.writer;
	const struct known_label *known = NULL;
	uint64_t id = 0;

	if (UNLIKELY(!writer || writer->session != LOAD(*writer->current_session)))
		writer = find_writer();
	if (writer && kind != WALLPATH_END)
		known = find_label(writer, scope ? scope : "", name ? name : "");
	if (known || (writer && kind == WALLPATH_END))
		id = write_event(writer, kind, known ? known->index : 0, value, details);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	self.is_busy = false;
	return id;
}
