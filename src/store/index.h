/* Where each stream's chunks are, found from their headers alone. Private to the store. */
#pragma once
#include "base/array.h"
#include "base/set.h"
#include "store/framing.h"

struct indexed_chunk {
	uint64_t offset, first_ns;
	uint32_t next; /* the stream's following chunk, or 0 after its last */
};

struct indexed_stream {
	uint32_t id;
	uint32_t first_chunk, last_chunk;
	uint64_t last_ns;
};

struct chunk_index {
	ARRAY(struct indexed_chunk) chunks; /* of events, in the file's order */
	struct set streams;		    /* of struct indexed_stream */
	uint64_t end_offset;		    /* of the last good chunk */
	bool finished;			    /* the end chunk was found */
};

/*
 * Indexes the chunks that follow the schema, from `offset`. After a fault, which is at
 * `end_offset`, the index holds the chunks before it.
 */
struct error *index_build(struct chunk_index *index, const struct input *input, uint64_t offset);

void index_free(struct chunk_index *index);
