#include "store/index.h"

#include <inttypes.h>

static struct error *add_chunk(struct chunk_index *index, const struct chunk_header *header)
{
	uint32_t number = set_find(&index->streams, &header->stream);
	struct indexed_stream *stream = number ? set_item(&index->streams, number) : NULL;
	uint32_t position = (uint32_t)index->chunks.count;

	if (position == LIMIT_CHUNKS)
		return error_new("it exceeds the limit of %d chunks", LIMIT_CHUNKS);
	if (!stream && index->streams.count == LIMIT_STREAMS)
		return error_new("it exceeds the limit of %d streams", LIMIT_STREAMS);
	if (stream && header->first_ns < stream->last_ns)
		return error_new("its stream goes back in time");
	TRY_ALLOC(
		array_push(&index->chunks, (struct indexed_chunk){ .offset = index->end_offset,
								   .first_ns = header->first_ns }));
	if (stream) {
		index->chunks.items[stream->last_chunk].next = position;
	} else {
		stream = set_put(&index->streams, &header->stream);
		TRY_ALLOC(stream);
		stream->first_chunk = position;
	}
	stream->last_chunk = position;
	stream->last_ns = header->last_ns;
	return NULL;
}

struct error *index_build(struct chunk_index *index, const struct input *input, uint64_t offset)
{
	*index = (struct chunk_index){ .streams = SET_KEYED(struct indexed_stream, first_chunk),
				       .end_offset = offset };

	for (uint64_t sequence = 1; index->end_offset < input->size_bytes; sequence++) {
		struct chunk_header header;
		bool whole;

		if (index->finished)
			return error_new("it follows the end of the recording");
		TRY(read_chunk_header(input, index->end_offset, &header, &whole));
		if (!whole)
			break;
		if (header.sequence != sequence)
			return error_new(
				"it is number %" PRIu64 " where %" PRIu64
				" belongs, so a chunk is missing, repeated or out of order",
				header.sequence, sequence);
		if (header.kind == CHUNK_SCHEMA)
			return error_new("it is a second schema");
		if (header.kind == CHUNK_EVENTS)
			TRY(add_chunk(index, &header));
		index->finished = header.kind == CHUNK_END;
		index->end_offset += sizeof(header) + header.stored_bytes;
	}
	return NULL;
}

void index_free(struct chunk_index *index)
{
	array_free(&index->chunks);
	set_free(&index->streams);
}
