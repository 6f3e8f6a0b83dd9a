#include "wire/client_reader.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELEASE)

enum {
	/* Each store to the tail takes a cache line from the writer. */
	RELEASE_EVENTS = 256,
	/* More than any program drops between two drains. It keeps sums from overflowing. */
	DROPS_MAX = INT32_MAX,
	SKEW_TICKS = 1 << 20, /* far more than CPUs differ by */
};

struct client_cursor {
	struct client_event next; /* a copy, with its time on the recording's clock */
	struct client_ring *ring;
	const struct client_event *events; /* NULL until the ring joins this session */
	uint64_t tail, head, dropped, thread;
	uint32_t capacity, slot;
	bool is_broken;
};

bool client_reader_begin(struct client_reader *reader, const struct client_settings *overrides)
{
	struct client_memory *memory = reader->memory;
	struct client_output *output = reader->output;
	struct client_settings settings = memory->wanted;

	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	client_settings_override(&settings, overrides);
	client_settings_complete(&settings);
	reader->labels = calloc(CLIENT_LABELS, sizeof(*reader->labels));
	if (!reader->labels)
		return false;
	reader->source = ++output->last_source;
	reader->dropped = LOAD(memory->dropped);
	reader->session = LOAD(memory->last_session) % INT32_MAX + 1;
	/* In deterministic mode the times must follow the sequence to the nanosecond. */
	reader->counts_ticks = settings.deterministic != CLIENT_ON && ticks_are_reliable();
	if (reader->counts_ticks)
		tick_scale_note_now(&reader->scale, reader->own_offset_ns);
	memory->counts_ticks = reader->counts_ticks;
	memory->active = settings;
	STORE(memory->last_session, reader->session);
	STORE(memory->session, reader->session);
	STORE(memory->is_off, 0);
	syscall(SYS_futex, &memory->session, FUTEX_WAKE, INT_MAX);
	return output->accept(
		output, CLIENT_DEFINITIONS_STREAM,
		&EVENT(span_source, output->start_ns, .id = reader->source,
		       .kind = SPAN_SOURCE_LIBRARY,
		       .deterministic = settings.deterministic == CLIENT_ON,
		       .origin_ns = reader->origin_ns,
		       .realtime_ns = settings.wall_clock == CLIENT_ON ? reader->realtime_ns : 0));
}

static void note_drops(struct client_reader *reader, uint64_t *seen, uint64_t total)
{
	if (total <= *seen)
		return;
	reader->lost += total - *seen < DROPS_MAX ? total - *seen : DROPS_MAX;
	*seen = total;
}

/* What else the ring holds cannot be counted. */
static void abandon(struct client_reader *reader, struct client_cursor *cursor)
{
	cursor->is_broken = true;
	reader->lost++;
}

static void adopt(struct client_reader *reader, struct client_cursor *cursor,
		  struct client_ring *ring)
{
	uint64_t offset = LOAD(ring->offset), capacity = LOAD(ring->capacity);

	if (!capacity || offset % sizeof(struct client_event) ||
	    offset < sizeof(struct client_memory) || offset > reader->size_bytes ||
	    capacity > (reader->size_bytes - offset) / sizeof(struct client_event)) {
		abandon(reader, cursor);
		return;
	}
	cursor->ring = ring;
	cursor->capacity = (uint32_t)capacity;
	cursor->events = (const void *)((const char *)reader->memory + offset);
}

static int64_t time_of(const struct client_reader *reader, uint64_t time)
{
	if (!reader->counts_ticks)
		return (int64_t)(time - (uint64_t)reader->clock_offset_ns);

	int64_t time_ns = tick_scale_ns(&reader->scale, time);

	/* One from before the counter started again would otherwise block its ring for good. */
	return time_ns == INT64_MAX && time > ticks_now_in_order() + SKEW_TICKS ? 0 : time_ns;
}

/* Copies the ring's next event. False if it has none up to `until_ns`. */
static bool peek(struct client_reader *reader, struct client_cursor *cursor, uint64_t until_ns)
{
	const struct client_event *shared = &cursor->events[cursor->slot];
	struct client_event *next = &cursor->next;
	/* Two events of a thread never share a time, so that no merge can change their order. */
	uint64_t earliest_ns = (next->time ? next->time : reader->origin_ns) + 1;
	size_t half = offsetof(struct client_event, causes);

	if (cursor->tail == cursor->head)
		return false;

	int64_t time_ns = time_of(reader, LOAD(shared->time));

	if (time_ns > (int64_t)until_ns)
		return false;
	__builtin_prefetch(shared + 8);
	memcpy(next, shared, half);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (next->cause_count || next->payload_bytes)
		memcpy((char *)next + half, (const char *)shared + half, sizeof(*next) - half);
	next->time = time_ns > (int64_t)earliest_ns ? (uint64_t)time_ns : earliest_ns;
	if (next->kind >= CLIENT_BEGIN && next->kind <= CLIENT_THREAD &&
	    next->cause_count <= CLIENT_CAUSES && next->payload_bytes <= CLIENT_PAYLOAD_BYTES &&
	    next->label < CLIENT_LABELS)
		return true;
	abandon(reader, cursor);
	return false;
}

static bool define_label(struct client_reader *reader, uint32_t index)
{
	struct client_output *output = reader->output;
	struct client_label label = reader->memory->labels[index];

	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	reader->labels[index] = ++output->last_label;
	return output->accept(
		output, CLIENT_DEFINITIONS_STREAM,
		&EVENT(label, output->start_ns, .id = output->last_label,
		       .scope = { label.scope, strnlen(label.scope, sizeof(label.scope)) },
		       .name = { label.name, strnlen(label.name, sizeof(label.name)) }));
}

static bool deliver(struct client_reader *reader, struct client_cursor *cursor, uint32_t stream)
{
	const struct client_event *from = &cursor->next;
	struct wire_text payload = { from->payload, from->payload_bytes };
	struct event event;

	if (from->kind == CLIENT_THREAD)
		cursor->thread =
			reader->identify(reader, (uint32_t)from->id, payload, stream, from->time);
	if (from->kind == CLIENT_THREAD || !cursor->thread)
		return true;
	if (from->kind != CLIENT_END && !reader->labels[from->label] &&
	    !define_label(reader, from->label))
		return false;
	event.time_ns = from->time;

/* Only the one member is written: clearing the whole union would cost as much as the rest. */
#define FILL(which, ...)                                                                         \
	(event.type = EVENT_##which,                                                             \
	 event.which = (struct event_##which){                                                   \
		 .source = reader->source,                                                       \
		 .thread = cursor->thread,                                                       \
		 .sequence = from->sequence,                                                     \
		 .label = from->kind == CLIENT_END ? 0 : reader->labels[from->label],            \
		 .id = from->id,                                                                 \
		 .parent = from->parent,                                                         \
		 .request = from->request,                                                       \
		 .resource = from->resource,                                                     \
		 .causes = { (const char *)from->causes, from->cause_count * sizeof(uint64_t) }, \
		 .payload = payload,                                                             \
		 __VA_ARGS__ })
	if (from->kind == CLIENT_END)
		FILL(span_end);
	else if (from->kind == CLIENT_INSTANT)
		FILL(instant);
	else if (from->kind == CLIENT_COUNTER)
		FILL(counter, .value = from->value);
	else if (from->kind == CLIENT_EPOCH)
		FILL(epoch);
	else
		FILL(span_begin, .detached = from->kind == CLIENT_BEGIN_DETACHED);
#undef FILL
	return reader->output->accept(reader->output, stream, &event);
}

static void sift_down(struct client_cursor **heap, size_t count, size_t at)
{
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		struct client_cursor *moving = heap[at];

		child += child + 1 < count && heap[child + 1]->next.time < heap[child]->next.time;
		if (moving->next.time <= heap[child]->next.time)
			return;
		heap[at] = heap[child];
		heap[child] = moving;
	}
}

static bool follow_ring_count(struct client_reader *reader)
{
	uint32_t count = LOAD(reader->memory->ring_count), known = reader->cursor_count;

	if (count <= known || count > CLIENT_RINGS)
		return true;

	struct client_cursor *cursors = reallocarray(reader->cursors, count, sizeof(*cursors));

	if (!cursors)
		return false;
	memset(cursors + known, 0, (count - known) * sizeof(*cursors));
	reader->cursors = cursors;
	reader->cursor_count = count;
	free(reader->heap);
	reader->heap = calloc(count, sizeof(struct client_cursor *));
	return reader->heap;
}

/* Fills the heap with the rings that have an event, and returns how many. */
static size_t gather(struct client_reader *reader, uint64_t until_ns)
{
	/* Rings that overlap could otherwise claim far more events than the memory holds. */
	uint64_t room = reader->size_bytes / sizeof(struct client_event);
	size_t count = 0;

	for (uint32_t i = 0; i < reader->cursor_count; i++) {
		struct client_cursor *cursor = &reader->cursors[i];
		struct client_ring *ring = &reader->memory->rings[i];

		if (!cursor->is_broken && !cursor->events && LOAD(ring->session) == reader->session)
			adopt(reader, cursor, ring);
		if (cursor->is_broken || !cursor->events)
			continue;
		cursor->head = LOAD(ring->head);
		note_drops(reader, &cursor->dropped, LOAD(ring->dropped));
		if (cursor->head - cursor->tail > cursor->capacity || cursor->capacity > room) {
			abandon(reader, cursor);
			continue;
		}
		room -= cursor->capacity;
		if (peek(reader, cursor, until_ns))
			reader->heap[count++] = cursor;
	}
	for (size_t i = count / 2; i--;)
		sift_down(reader->heap, count, i);
	return count;
}

static uint32_t stream_for(const struct client_output *output, uint64_t time_ns)
{
	uint32_t index = 0;

	while (index < CLIENT_STREAMS - 1 && output->stream_ns[index] > time_ns)
		index++;
	return index;
}

static bool merge(struct client_reader *reader, uint64_t until_ns)
{
	struct client_output *output = reader->output;
	size_t count = gather(reader, until_ns);
	uint32_t index = count ? stream_for(output, reader->heap[0]->next.time) : 0;

	while (count) {
		struct client_cursor *cursor = reader->heap[0];

		if (!deliver(reader, cursor, CLIENT_FIRST_STREAM + index))
			return false;
		if (output->stream_ns[index] < cursor->next.time)
			output->stream_ns[index] = cursor->next.time;
		cursor->tail++;
		if (++cursor->slot == cursor->capacity)
			cursor->slot = 0;

		bool has_more = peek(reader, cursor, until_ns);

		if (!has_more || cursor->tail % RELEASE_EVENTS == 0)
			STORE(cursor->ring->tail, cursor->tail);
		if (!has_more)
			reader->heap[0] = reader->heap[--count];
		sift_down(reader->heap, count, 0);
	}
	return true;
}

bool client_reader_drain(struct client_reader *reader, uint64_t until_ns)
{
	struct client_output *output = reader->output;

	if (reader->counts_ticks)
		tick_scale_note_now(&reader->scale, reader->own_offset_ns);
	if (!follow_ring_count(reader) || !merge(reader, until_ns))
		return false;
	note_drops(reader, &reader->dropped, LOAD(reader->memory->dropped));
	if (!reader->lost)
		return true;

	uint32_t index = stream_for(output, until_ns);
	struct event loss = EVENT(loss, until_ns, .what = LOSS_EVENTS, .count = reader->lost,
				  .is_of_spans = true);

	reader->lost = 0;
	if (output->stream_ns[index] < until_ns)
		output->stream_ns[index] = until_ns;
	return output->accept(output, CLIENT_FIRST_STREAM + index, &loss);
}

void client_reader_end(struct client_reader *reader)
{
	if (reader->session) {
		STORE(reader->memory->is_off, 1);
		STORE(reader->memory->session, 0);
	}
	free(reader->cursors);
	free(reader->heap);
	free(reader->labels);
	*reader = (struct client_reader){ 0 };
}
