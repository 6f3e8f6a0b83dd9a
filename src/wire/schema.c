#include "wire/schema.h"

/*
 * The lists do not tell a field which event it is in, so each entry is written in two halves: the
 * first names the event, and the second the field. No `offsetof(...)` can span the two.
 */
/* clang-format off */
#define ENTRY_START(event_name) { .offset = (size_t)&((struct event *)0)->event_name ENTRY_END
#define ENTRY_END(field_kind, field) .field, .name = #field, .kind = FIELD_##field_kind },
/* clang-format on */

#define FIELD_TABLE(event, role) \
	static const struct field_schema event##_fields[] = { WIRE_##event(ENTRY_START(event)) };
WIRE_EVENTS(FIELD_TABLE)

#define IS_ACTIVITY_ACTIVITY true
#define IS_ACTIVITY_DEFINITION false

#define EVENT_ENTRY(event, role)                                                     \
	[EVENT_##event] = {                                                          \
		.name = #event,                                                      \
		.is_activity = IS_ACTIVITY_##role,                                   \
		.fields = event##_fields,                                            \
		.field_count = sizeof(event##_fields) / sizeof(struct field_schema), \
	},

const struct event_schema wire_schema[EVENT_TYPES] = { WIRE_EVENTS(EVENT_ENTRY) };
