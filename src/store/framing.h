/*
 * Checks and unpacks the headers and payloads of an untrusted file. Private to the store.
 * A fault in the file is an error whose `code` is 0; a failure of the system has its errno.
 */
#pragma once
#include "base/error.h"
#include "wire/chunk.h"

#include <stddef.h>
#include <zlib.h>
#include <zstd.h>

static inline uint32_t checksum(const void *data, size_t size)
{
	return (uint32_t)crc32_z(0, data, size);
}

/* For either kind of header. */
#define header_checksum(header) checksum(header, offsetof(__typeof__(*(header)), header_crc))

struct input {
	int fd;
	uint64_t size_bytes; /* when it was opened: a recording may still be growing */
	ZSTD_DCtx *zstd;
};

/* Says why a file is no recording that this version reads, with `name` in the message. */
struct error *read_file_header(const struct input *input, const char *name,
			       struct file_header *header);

/* `*whole` is false if the file ends inside the chunk, which is no fault. */
struct error *read_chunk_header(const struct input *input, uint64_t offset,
				struct chunk_header *header, bool *whole);

/* Yields `header->raw_bytes` bytes, which the caller frees. `offset` is the header's. */
struct error *read_chunk_payload(const struct input *input, uint64_t offset,
				 const struct chunk_header *header, uint8_t **out);
