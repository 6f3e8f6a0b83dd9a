#include "store/writer.h"

#include "base/file.h"
#include "store/encode.h"
#include "store/framing.h"

#include <errno.h>

enum {
	FLUSH_BYTES = 1 << 20,
	FLUSH_TOTAL_BYTES = 32 << 20, /* of all streams: a reader must hold them together too */
	ZSTD_LEVEL = 1,
};

_Static_assert(FLUSH_BYTES + LONGEST_ROW_BYTES <= LIMIT_CHUNK_BYTES, "an event has too many texts");

struct stream {
	uint32_t id;
	uint32_t event_count;
	uint64_t first_ns, last_ns;
	payload rows;
};

struct store_writer {
	int fd;
	int failure; /* the errno of the write that failed */
	uint64_t sequence, written_bytes, held_bytes;
	ARRAY(struct stream) streams; /* by id */
	payload chunk;		      /* as it goes to the file */
	ZSTD_CCtx *zstd;
};

static struct error *check_usable(const struct store_writer *writer)
{
	return writer->failure ? error_from_code(writer->failure, "cannot write the recording") :
				 NULL;
}

static struct error *write_bytes(struct store_writer *writer, const void *data, size_t size)
{
	if (write_all(writer->fd, data, size))
		writer->written_bytes += size;
	else
		writer->failure = errno;
	return check_usable(writer);
}

/* Stores `raw` at `to`, which has room for it as it is. */
static void pack(struct store_writer *writer, struct chunk_header *header, const payload *raw,
		 uint8_t *to)
{
	if (!raw->count)
		return;

	size_t size =
		ZSTD_compressCCtx(writer->zstd, to, raw->count, raw->items, raw->count, ZSTD_LEVEL);

	/* Rows that are all alike can shrink more than a reader lets them expand. */
	if (ZSTD_isError(size) || size * LIMIT_EXPANSION < raw->count) {
		size = raw->count;
		memcpy(to, raw->items, size);
	} else {
		header->codec = CODEC_ZSTD;
	}
	header->raw_bytes = (uint32_t)raw->count;
	header->stored_bytes = (uint32_t)size;
	header->payload_crc = checksum(to, size);
}

static struct error *write_chunk(struct store_writer *writer, struct chunk_header header,
				 const payload *raw)
{
	if (header.kind == CHUNK_EVENTS && writer->sequence > LIMIT_CHUNKS) {
		writer->failure = EFBIG;
		return check_usable(writer);
	}
	TRY_ALLOC(array_reserve(&writer->chunk, sizeof(header) + raw->count) &&
		  writer->chunk.items);
	pack(writer, &header, raw, writer->chunk.items + sizeof(header));
	header.magic = CHUNK_MAGIC;
	header.sequence = writer->sequence++;
	header.header_crc = header_checksum(&header);
	memcpy(writer->chunk.items, &header, sizeof(header));
	return write_bytes(writer, writer->chunk.items, sizeof(header) + header.stored_bytes);
}

struct error *store_writer_new(int fd, struct store_writer **out)
{
	AUTO(store_writer) *writer = calloc(1, sizeof(*writer));
	AUTO_ARRAY payload schema = { 0 };
	struct file_header header = { .magic = FILE_MAGIC, .version = FORMAT_VERSION };

	TRY_ALLOC(writer);
	writer->fd = fd;
	writer->zstd = ZSTD_createCCtx();
	TRY_ALLOC(writer->zstd && encode_schema(&schema));
	header.header_crc = header_checksum(&header);
	TRY(write_bytes(writer, &header, sizeof(header)));
	TRY(write_chunk(writer, (struct chunk_header){ .kind = CHUNK_SCHEMA }, &schema));
	*out = take_pointer(&writer);
	return NULL;
}

static struct error *insert_stream(struct store_writer *writer, size_t at, uint32_t id)
{
	if (writer->streams.count == LIMIT_STREAMS)
		return error_new("a recording holds at most %d streams", LIMIT_STREAMS);
	TRY_ALLOC(array_reserve(&writer->streams, writer->streams.count + 1));

	struct stream *place = &writer->streams.items[at];

	memmove(place + 1, place, (writer->streams.count++ - at) * sizeof(*place));
	*place = (struct stream){ .id = id };
	return NULL;
}

struct error *store_append(struct store_writer *writer, uint32_t stream, const struct event *event)
{
	size_t at = array_lower_bound(&writer->streams, id, stream);

	TRY(check_usable(writer));
	if (at == writer->streams.count || writer->streams.items[at].id != stream)
		TRY(insert_stream(writer, at, stream));

	struct stream *to = &writer->streams.items[at];
	uint64_t time_ns = MAX(event->time_ns, to->last_ns);
	size_t before_bytes = to->rows.count;

	TRY_ALLOC(encode_row(&to->rows, event, to->event_count ? time_ns - to->last_ns : 0));
	if (!to->event_count++)
		to->first_ns = time_ns;
	to->last_ns = time_ns;
	writer->held_bytes += to->rows.count - before_bytes;

	/* All streams go together, since these events may use definitions that another holds. */
	if (to->rows.count >= FLUSH_BYTES || writer->held_bytes >= FLUSH_TOTAL_BYTES)
		return store_flush(writer);
	return NULL;
}

struct error *store_flush(struct store_writer *writer)
{
	TRY(check_usable(writer));
	array_for_each(stream, &writer->streams) {
		struct chunk_header header = { .kind = CHUNK_EVENTS,
					       .stream = stream->id,
					       .event_count = stream->event_count,
					       .first_ns = stream->first_ns,
					       .last_ns = stream->last_ns };

		if (!stream->event_count)
			continue;
		TRY(write_chunk(writer, header, &stream->rows));
		writer->held_bytes -= stream->rows.count;
		stream->event_count = 0;
		stream->rows.count = 0;
	}
	return NULL;
}

struct error *store_finish(struct store_writer *writer)
{
	TRY(store_flush(writer));
	return write_chunk(writer, (struct chunk_header){ .kind = CHUNK_END }, &(payload){ 0 });
}

uint64_t store_written_bytes(const struct store_writer *writer)
{
	return writer->written_bytes;
}

void store_writer_free(struct store_writer *writer)
{
	if (!writer)
		return;
	array_for_each(stream, &writer->streams)
		array_free(&stream->rows);
	array_free(&writer->streams);
	array_free(&writer->chunk);
	ZSTD_freeCCtx(writer->zstd);
	free(writer);
}
