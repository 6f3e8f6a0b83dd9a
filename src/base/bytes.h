/*
 * The bounds-checked reader under every parser. A read past the end yields zero and sets
 * `overrun`, so a parser checks once after a group of reads. Numbers are little-endian.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct bytes {
	const uint8_t *at, *end;
	bool overrun;
};

static inline struct bytes bytes_of(const void *data, size_t size)
{
	return (struct bytes){ .at = data, .end = data ? (const uint8_t *)data + size : NULL };
}

static inline size_t bytes_left(const struct bytes *in)
{
	return (size_t)(in->end - in->at);
}

/* Steps over `size` bytes and returns where they are, or NULL. */
static inline const void *bytes_take(struct bytes *in, size_t size)
{
	const uint8_t *start = in->at;

	if (size > bytes_left(in)) {
		in->at = in->end;
		in->overrun = true;
		return NULL;
	}
	if (size)
		in->at += size;
	return start;
}

/* An unsigned number of 1 to 8 bytes. */
static inline uint64_t bytes_number(struct bytes *in, size_t size)
{
	const void *start = bytes_take(in, size);
	uint64_t value = 0;

	_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "needs a little-endian machine");
	if (start)
		memcpy(&value, start, size);
	return value;
}

/* Unsigned LEB128, of at most ten bytes. */
static inline uint64_t bytes_varint(struct bytes *in)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 64 && in->at < in->end; shift += 7) {
		uint8_t byte = *in->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	in->at = in->end;
	in->overrun = true;
	return 0;
}
