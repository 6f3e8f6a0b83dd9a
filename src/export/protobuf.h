/*
 * Writes protobuf's wire format into a buffer, which the caller empties between top-level fields.
 * A zeroed buffer is empty. Running out of memory sets a flag, to be checked once at that point.
 */
#pragma once
#include "base/array.h"
#include "base/error.h"

#include <stdint.h>

struct protobuf {
	ARRAY(uint8_t) bytes;
	bool lacked_memory;
};

/* Any integer, bool or enum that is not zigzag-encoded. */
void protobuf_number(struct protobuf *buffer, uint32_t field, uint64_t value);
void protobuf_fixed64(struct protobuf *buffer, uint32_t field, uint64_t value);
void protobuf_double(struct protobuf *buffer, uint32_t field, double value);
void protobuf_bytes(struct protobuf *buffer, uint32_t field, const void *data, size_t size);

/* A string must be UTF-8, and readers print it, so other bytes and controls are spelled out. */
void protobuf_text(struct protobuf *buffer, uint32_t field, const char *text);

/* Opens a nested message or a packed list. protobuf_end() takes what this returns. */
size_t protobuf_begin(struct protobuf *buffer, uint32_t field);
void protobuf_end(struct protobuf *buffer, size_t start);

/* An item of a packed list. */
void protobuf_varint(struct protobuf *buffer, uint64_t value);

void protobuf_free(struct protobuf *buffer);
