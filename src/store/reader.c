#include "store/reader.h"

#include "store/decode.h"
#include "store/index.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

/* A stream's place. Its chunk is loaded only once the merge has reached that chunk's time. */
struct cursor {
	uint64_t time_ns; /* of the next event */
	uint32_t stream, chunk;
	uint8_t *payload;  /* NULL until it is loaded */
	struct bytes rows; /* at the next event's fields */
	uint64_t file_type, last_ns;
	uint32_t events_left, raw_bytes;
};

struct store_reader {
	struct input input;
	int owned_fd;
	char *name;
	struct decoder decoder;
	struct chunk_index index;
	ARRAY(struct cursor) heap; /* the unfinished streams, with the earliest first */
	uint64_t buffered_bytes;
	bool must_advance; /* the first cursor is on a row that has been read */
	struct event event;
	struct store_status status;
	char damage[256];
};

static inline bool comes_before(const struct cursor *a, const struct cursor *b)
{
	return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->stream < b->stream;
}

static inline void sift_down(struct store_reader *reader, size_t at)
{
	struct cursor *heap = reader->heap.items;

	for (size_t child; (child = 2 * at + 1) < reader->heap.count; at = child) {
		if (child + 1 < reader->heap.count && comes_before(&heap[child + 1], &heap[child]))
			child++;
		if (!comes_before(&heap[child], &heap[at]))
			break;

		struct cursor later = heap[at];

		heap[at] = heap[child];
		heap[child] = later;
	}
}

static void drop_cursors(struct store_reader *reader)
{
	array_for_each(cursor, &reader->heap)
		free(cursor->payload);
	array_free(&reader->heap);
	reader->must_advance = false;
}

/* Turns a fault in the file into the status, and passes on a failure of the system. */
static struct error *note_damage(struct store_reader *reader, struct error *err, uint64_t offset)
{
	reader->status.cut_short = true;
	if (err->code)
		return error_wrap(err, "%s: the chunk at byte %" PRIu64, reader->name, offset);
	snprintf(reader->damage, sizeof(reader->damage), "the chunk at byte %" PRIu64 ": %s",
		 offset, err->message);
	reader->status.damage = reader->damage;
	error_free(err);
	return NULL;
}

/* Reads the type and the time of the cursor's next row. */
static inline struct error *start_row(const struct store_reader *reader, struct cursor *cursor)
{
	cursor->file_type = decode_varint(&cursor->rows);

	uint64_t delta_ns = decode_varint(&cursor->rows);

	if (cursor->rows.overrun || cursor->file_type >= reader->decoder.rows.count)
		return error_new("an event has no valid type");
	if (delta_ns > cursor->last_ns - cursor->time_ns)
		return error_new("an event is outside its range of time");
	cursor->time_ns += delta_ns;
	return NULL;
}

static struct error *load_chunk(struct store_reader *reader, struct cursor *cursor)
{
	uint64_t offset = reader->index.chunks.items[cursor->chunk].offset;
	struct chunk_header header;
	bool whole;

	TRY(read_chunk_header(&reader->input, offset, &header, &whole));
	if (!whole || header.kind != CHUNK_EVENTS || header.first_ns != cursor->time_ns)
		return error_new("it changed while it was being read");
	if (reader->buffered_bytes + header.raw_bytes > LIMIT_BUFFERED_BYTES)
		return error_new("the chunks that overlap it exceed the limit of %d MiB",
				 LIMIT_BUFFERED_BYTES >> 20);
	TRY(read_chunk_payload(&reader->input, offset, &header, &cursor->payload));
	reader->buffered_bytes += header.raw_bytes;
	cursor->raw_bytes = header.raw_bytes;
	cursor->rows = bytes_of(cursor->payload, header.raw_bytes);
	cursor->events_left = header.event_count;
	cursor->last_ns = header.last_ns;
	TRY(start_row(reader, cursor));
	if (cursor->time_ns != header.first_ns)
		return error_new("its first event is not at its stated time");
	return NULL;
}

/* Moves the first cursor to its stream's next chunk, or out of the heap. */
static struct error *leave_chunk(struct store_reader *reader, struct cursor *cursor)
{
	uint32_t next = reader->index.chunks.items[cursor->chunk].next;

	if (bytes_left(&cursor->rows) || cursor->time_ns != cursor->last_ns)
		return error_new("its events do not end where its header says");
	free(take_pointer(&cursor->payload));
	reader->buffered_bytes -= cursor->raw_bytes;
	if (next) {
		cursor->chunk = next;
		cursor->time_ns = reader->index.chunks.items[next].first_ns;
	} else {
		*cursor = reader->heap.items[--reader->heap.count];
	}
	return NULL;
}

/* Decodes the next row of any type, if there is one. A fault is in the first cursor's chunk. */
static inline struct error *read_row(struct store_reader *reader)
{
	struct cursor *first = reader->heap.items;

	/* This waits for the next call, because the last event's texts are in the payload. */
	if (reader->must_advance) {
		TRY(--first->events_left ? start_row(reader, first) : leave_chunk(reader, first));
		sift_down(reader, 0);
	}
	reader->must_advance = reader->heap.count;
	if (!reader->heap.count)
		return NULL;
	if (!first->payload)
		TRY(load_chunk(reader, first));
	if (!decode_fields(&reader->decoder, first->file_type, &first->rows, &reader->event))
		return error_new(
			"an event is malformed, or has a text beyond the limit of %d bytes",
			LIMIT_TEXT_BYTES);
	reader->event.time_ns = first->time_ns;
	return NULL;
}

struct error *store_next(struct store_reader *reader, const struct event **event)
{
	*event = NULL;
	for (;; reader->status.unknown_events++) {
		struct error *err = read_row(reader);

		if (err) {
			uint64_t offset =
				reader->index.chunks.items[reader->heap.items->chunk].offset;

			drop_cursors(reader);
			return note_damage(reader, err, offset);
		}
		if (!reader->heap.count)
			return NULL;
		if (reader->event.type < EVENT_TYPES) {
			*event = &reader->event;
			return NULL;
		}
	}
}

/* Sets `*end_offset` to where the schema's chunk ends, unless the file ends first. */
static struct error *load_schema(struct store_reader *reader, uint64_t *end_offset)
{
	const uint64_t offset = sizeof(struct file_header);
	AUTO_FREE uint8_t *schema = NULL;
	struct chunk_header header;
	bool whole;

	TRY(read_chunk_header(&reader->input, offset, &header, &whole));
	if (!whole)
		return NULL;
	if (header.kind != CHUNK_SCHEMA || header.sequence)
		return error_new("it is not the schema");
	TRY(read_chunk_payload(&reader->input, offset, &header, &schema));
	*end_offset = offset + sizeof(header) + header.stored_bytes;
	return decoder_load(&reader->decoder, bytes_of(schema, header.raw_bytes));
}

static struct error *start_streams(struct store_reader *reader, uint64_t offset)
{
	struct chunk_index *index = &reader->index;
	struct error *err = index_build(index, &reader->input, offset);

	reader->status.cut_short = !index->finished;
	if (err)
		TRY(note_damage(reader, err, index->end_offset));
	reader->status.chunks = 1 + index->chunks.count + index->finished;
	reader->status.streams = index->streams.count;

	for (uint32_t number = 1; number <= index->streams.count; number++) {
		const struct indexed_stream *stream = set_item(&index->streams, number);
		struct cursor cursor = { .time_ns =
						 index->chunks.items[stream->first_chunk].first_ns,
					 .stream = stream->id,
					 .chunk = stream->first_chunk };

		TRY_ALLOC(array_push(&reader->heap, cursor));
	}
	for (size_t at = reader->heap.count / 2; at--;)
		sift_down(reader, at);
	return NULL;
}

static struct error *measure_file(int fd, const char *name, uint64_t *size_bytes)
{
	struct stat file;

	if (fstat(fd, &file) < 0)
		return error_from_errno("cannot read %s", name);
	if (S_ISDIR(file.st_mode))
		return error_hint(error_new("%s is a directory, not a wallpath recording", name),
				  "name one of the .data files in it");
	if (!S_ISREG(file.st_mode))
		return error_hint(
			error_new("%s is %s, not a regular file", name,
				  S_ISFIFO(file.st_mode) ? "a pipe" : "a device or a socket"),
			"a recording is read out of order, so save it to a file first");
	*size_bytes = (uint64_t)file.st_size;
	return NULL;
}

struct error *store_reader_from_fd(int fd, const char *name, struct store_reader **out)
{
	AUTO(store_reader) *reader = malloc(sizeof(*reader));
	struct file_header header;
	uint64_t offset = 0;

	TRY_ALLOC(reader);
	*reader = (struct store_reader){ .input = { .fd = fd, .zstd = ZSTD_createDCtx() },
					 .owned_fd = -1,
					 .name = strdup(name) };
	TRY_ALLOC(reader->input.zstd && reader->name);
	TRY(measure_file(fd, name, &reader->input.size_bytes));
	TRY(read_file_header(&reader->input, name, &header));
	reader->status.format_version = header.version;
	reader->status.size_bytes = reader->input.size_bytes;

	struct error *err = load_schema(reader, &offset);

	if (err) {
		TRY(note_damage(reader, err, sizeof(header)));
		return error_new("%s is damaged: %s", name, reader->damage);
	}
	if (!offset)
		return error_new("%s was cut short before its first event", name);
	TRY(start_streams(reader, offset));
	*out = take_pointer(&reader);
	return NULL;
}

struct error *store_reader_open(const char *path, struct store_reader **out)
{
	/* Opening a FIFO would otherwise wait for a writer. */
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0)
		return error_from_errno("cannot open %s", path);
	TRY(store_reader_from_fd(fd, path, out));
	(*out)->owned_fd = take_fd(&fd);
	return NULL;
}

const struct store_status *store_status(const struct store_reader *reader)
{
	return &reader->status;
}

void store_reader_free(struct store_reader *reader)
{
	if (!reader)
		return;
	drop_cursors(reader);
	index_free(&reader->index);
	decoder_free(&reader->decoder);
	ZSTD_freeDCtx(reader->input.zstd);
	close_fd(&reader->owned_fd);
	free(reader->name);
	free(reader);
}
