/* The fields that all span events share, for code that treats them alike. */
#pragma once
#include "wire/schema.h"

enum {
	SPAN_CAUSES_MAX = 4
};

/* They lead each of those events, so `instant`, which has no others, spells them for all. */
static inline const struct event_instant *span_fields_of(const struct event *event)
{
	bool has_them = event->type == EVENT_span_begin || event->type == EVENT_span_end ||
			event->type == EVENT_instant || event->type == EVENT_counter ||
			event->type == EVENT_epoch;

	return has_them ? &event->instant : NULL;
}

static inline size_t span_cause_count(const struct event_instant *fields)
{
	size_t count = fields->causes.size / sizeof(uint64_t);

	return count < SPAN_CAUSES_MAX ? count : SPAN_CAUSES_MAX;
}

static inline uint64_t span_cause_at(const struct event_instant *fields, size_t index)
{
	uint64_t id;

	memcpy(&id, fields->causes.data + index * sizeof(id), sizeof(id));
	return id;
}
