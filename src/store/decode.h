/*
 * Maps a file's schema onto this version's by name, and turns rows into events with that map.
 * Private to the store.
 */
#pragma once
#include "base/array.h"
#include "base/bytes.h"
#include "base/error.h"
#include "wire/chunk.h"
#include "wire/schema.h"

/* What to do with one of the file's fields. */
struct field_plan {
	uint16_t kind;	 /* enum field_kind */
	uint16_t offset; /* in struct event, or 0 to skip the field */
};

struct row_plan {
	enum event_type type; /* EVENT_TYPES if this version does not know it */
	uint32_t first_field, field_count;
	bool lacks_fields;
};

/* A zeroed decoder is empty. */
struct decoder {
	ARRAY(struct row_plan) rows; /* by the file's type numbers */
	ARRAY(struct field_plan) fields;
};

struct error *decoder_load(struct decoder *decoder, struct bytes schema);
void decoder_free(struct decoder *decoder);

/* Most numbers in a row take one byte. */
static inline uint64_t decode_varint(struct bytes *in)
{
	if (__builtin_expect(in->at < in->end && *in->at < 0x80, 1))
		return *in->at++;
	return bytes_varint(in);
}

/*
 * Reads the fields of a row, whose type the file's schema must have, and sets all of `event` but
 * its time. Texts point into `in`. False if the row is malformed.
 */
bool decode_fields(const struct decoder *decoder, uint64_t file_type, struct bytes *in,
		   struct event *event);
