#include "store/encode.h"

static inline uint8_t *put_UINT(uint8_t *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (uint8_t)(value | 0x80);
	*at++ = (uint8_t)value;
	return at;
}

static inline __attribute__((unused)) uint8_t *put_INT(uint8_t *at, int64_t value)
{
	return put_UINT(at, zigzag_encode(value));
}

static inline size_t kept_bytes(struct wire_text text)
{
	return MIN(text.size, (size_t)LIMIT_TEXT_BYTES);
}

static inline uint8_t *put_TEXT(uint8_t *at, struct wire_text text)
{
	at = put_UINT(at, kept_bytes(text));
	return text.size ? mempcpy(at, text.data, kept_bytes(text)) : at;
}

#define ROOM_UINT(value) FIELD_BYTES_UINT
#define ROOM_INT(value) FIELD_BYTES_INT
#define ROOM_TEXT(value) (FIELD_BYTES_UINT + kept_bytes(value))

/* One straight-line function for each event, which checks for room once: this is the hot path. */
#define ADD_ROOM(kind, field) room += ROOM_##kind(fields->field);
#define PUT_FIELD(kind, field) at = put_##kind(at, fields->field);
#define ENCODER(event, role)                                                                  \
	static bool encode_##event(payload *out, const struct event_##event *fields,          \
				   uint64_t delta_ns)                                         \
	{                                                                                     \
		size_t room = ROW_START_BYTES;                                                \
                                                                                              \
		WIRE_##event(ADD_ROOM);                                                       \
		if (!array_reserve(out, out->count + room))                                   \
			return false;                                                         \
                                                                                              \
		uint8_t *at =                                                                 \
			put_UINT(put_UINT(out->items + out->count, EVENT_##event), delta_ns); \
                                                                                              \
		WIRE_##event(PUT_FIELD);                                                      \
		out->count = (size_t)(at - out->items);                                       \
		return true;                                                                  \
	}
WIRE_EVENTS(ENCODER)

#define ENCODER_CASE(name, role) \
	case EVENT_##name:       \
		return encode_##name(out, &event->name, delta_ns);

bool encode_row(payload *out, const struct event *event, uint64_t delta_ns)
{
	switch (event->type) {
		WIRE_EVENTS(ENCODER_CASE)
	case EVENT_TYPES:
		break;
	}
	return false;
}

/* An event is its name and its count of fields; a field is its name and its kind. */
static bool add_entry(payload *out, const char *name, uint64_t number)
{
	struct wire_text text = wire_text_of(name);

	if (!array_reserve(out, out->count + ROOM_TEXT(text) + FIELD_BYTES_UINT))
		return false;
	out->count =
		(size_t)(put_UINT(put_TEXT(out->items + out->count, text), number) - out->items);
	return true;
}

bool encode_schema(payload *out)
{
	for (const struct event_schema *event = wire_schema; event < wire_schema + EVENT_TYPES;
	     event++) {
		if (!add_entry(out, event->name, event->field_count))
			return false;
		for (size_t i = 0; i < event->field_count; i++)
			if (!add_entry(out, event->fields[i].name, event->fields[i].kind))
				return false;
	}
	return true;
}
