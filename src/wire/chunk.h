/*
 * The framing of a recording: a file header, then chunks. See docs/format.md.
 * The structs are the bytes on disk: little-endian, with no padding. Checksums are zlib's CRC-32.
 */
#pragma once
#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "needs a little-endian machine");

#define FILE_MAGIC 0x485441504c4c4157 /* "WALLPATH" */
#define CHUNK_MAGIC 0x4b4e4843	      /* "CHNK" */

enum {
	FORMAT_VERSION = 1
};

/* What a writer keeps to, and a reader refuses to exceed. */
enum format_limit {
	LIMIT_CHUNK_BYTES = 4 << 20, /* stored or raw */
	LIMIT_EXPANSION = 256,	     /* raw bytes for each stored byte */
	LIMIT_CHUNKS = 1 << 22,
	LIMIT_STREAMS = 1 << 16,
	LIMIT_BUFFERED_BYTES = 256 << 20, /* raw bytes of chunks that overlap in time */
	LIMIT_TEXT_BYTES = 64 << 10,
	LIMIT_SCHEMA_BYTES = 256 << 10,
	LIMIT_EVENT_TYPES = 1024,
	LIMIT_FIELDS = 256, /* of one event */
};

/* Every format version starts with these 16 bytes. */
struct file_header {
	uint64_t magic;
	uint32_t version;
	uint32_t header_crc; /* of the bytes before it */
};

enum chunk_kind {
	CHUNK_SCHEMA = 1, /* the first chunk, and only that */
	CHUNK_EVENTS = 2,
	CHUNK_END = 3, /* the last chunk of a whole recording; it has no payload */
};

enum chunk_codec {
	CODEC_NONE = 0,
	CODEC_ZSTD = 1,
};

/*
 * The header has a checksum of its own, so that a damaged size is not taken for a file that ends
 * early, and so that a reader can index the chunks without reading their payloads.
 */
struct chunk_header {
	uint32_t magic;
	uint16_t kind;	   /* enum chunk_kind */
	uint16_t codec;	   /* enum chunk_codec */
	uint64_t sequence; /* counts the file's chunks from 0 */
	uint64_t first_ns, last_ns;
	uint32_t stream;
	uint32_t event_count;
	uint32_t stored_bytes, raw_bytes;
	uint32_t payload_crc; /* of the stored bytes */
	uint32_t header_crc;  /* of the bytes before it */
};

_Static_assert(sizeof(struct file_header) == 16, "the file header has padding");
_Static_assert(sizeof(struct chunk_header) == 56, "the chunk header has padding");

/* Folds the sign into the lowest bit, so that a small negative number makes a short varint. */
static inline uint64_t zigzag_encode(int64_t value)
{
	return ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0);
}

static inline int64_t zigzag_decode(uint64_t value)
{
	return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}
