/* Turns events into rows, and this version's schema into a chunk's payload. Private to the store.
 */
#pragma once
#include "base/array.h"
#include "wire/chunk.h"
#include "wire/schema.h"

/* The most that a row's type and time take, and the most that one field adds to them. */
#define ROW_START_BYTES 20
#define FIELD_BYTES_UINT 10
#define FIELD_BYTES_INT 10
#define FIELD_BYTES_TEXT (3 + LIMIT_TEXT_BYTES)

typedef ARRAY(uint8_t) payload;

/* The most bytes that any row takes. */
#define LONGEST_FIELD(kind, field) char field[FIELD_BYTES_##kind];
#define LONGEST_FIELDS(event, role)         \
	struct {                            \
		WIRE_##event(LONGEST_FIELD) \
	}(event);
#define LONGEST_ROW_BYTES (ROW_START_BYTES + sizeof(union { WIRE_EVENTS(LONGEST_FIELDS) }))

/* Both append, and return false without memory. A text is cut to LIMIT_TEXT_BYTES. */
bool encode_row(payload *out, const struct event *event, uint64_t delta_ns);
bool encode_schema(payload *out);
