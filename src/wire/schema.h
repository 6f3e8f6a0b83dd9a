/* The structs and tables that derive from the lists in events.h. */
#pragma once
#include "wire/events.h"
#include "wire/values.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Borrowed bytes, with no NUL after them. */
struct wire_text {
	const char *data;
	size_t size;
};

static inline struct wire_text wire_text_of(const char *text)
{
	return (struct wire_text){ text, text ? strlen(text) : 0 };
}

enum field_kind {
	FIELD_UINT = 0,
	FIELD_INT = 1,
	FIELD_TEXT = 2,
};

#define WIRE_TYPE_UINT uint64_t
#define WIRE_TYPE_INT int64_t
#define WIRE_TYPE_TEXT struct wire_text

#define WIRE_MEMBER(kind, field) WIRE_TYPE_##kind field;
#define WIRE_STRUCT(event, role)          \
	struct event_##event {            \
		WIRE_##event(WIRE_MEMBER) \
	};
WIRE_EVENTS(WIRE_STRUCT)

#define WIRE_ENUMERATOR(event, role) EVENT_##event,
enum event_type {
	WIRE_EVENTS(WIRE_ENUMERATOR) EVENT_TYPES
};

#define WIRE_ALTERNATIVE(event, role) struct event_##event event;
struct event {
	enum event_type type;
	uint64_t time_ns;
	union {
		WIRE_EVENTS(WIRE_ALTERNATIVE)
	};
};

/* `&EVENT(rename, now_ns, .thread = 7, .name = text)` */
#define EVENT(event_name, time, ...) \
	((struct event){             \
		.type = EVENT_##event_name, .time_ns = (time), .event_name = { __VA_ARGS__ } })

struct field_schema {
	const char *name;
	enum field_kind kind;
	size_t offset; /* in struct event */
};

struct event_schema {
	const char *name;
	bool is_activity;
	const struct field_schema *fields;
	size_t field_count;
};

extern const struct event_schema wire_schema[EVENT_TYPES];
