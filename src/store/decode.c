#include "store/decode.h"

_Static_assert(sizeof(struct event) <= UINT16_MAX, "a plan's offsets are too narrow");

static inline struct wire_text decode_text(struct bytes *in)
{
	uint64_t size = decode_varint(in);
	const char *data = bytes_take(in, size > LIMIT_TEXT_BYTES ? SIZE_MAX : size);

	return (struct wire_text){ data, data ? size : 0 };
}

static bool is_named(struct wire_text text, const char *name)
{
	return text.size && strlen(name) == text.size && memcmp(text.data, name, text.size) == 0;
}

static enum event_type find_event(struct wire_text name)
{
	enum event_type type = 0;

	while (type < EVENT_TYPES && !is_named(name, wire_schema[type].name))
		type++;
	return type;
}

/* A field that has changed its kind is another field. */
static size_t find_field(const struct event_schema *event, struct wire_text name, uint64_t kind)
{
	size_t i = 0;

	while (i < event->field_count &&
	       !(event->fields[i].kind == kind && is_named(name, event->fields[i].name)))
		i++;
	return i;
}

static struct error *load_fields(struct decoder *decoder, struct bytes *in, struct row_plan *row)
{
	static const struct event_schema unknown = { 0 };
	const struct event_schema *event =
		row->type < EVENT_TYPES ? &wire_schema[row->type] : &unknown;
	bool seen[LIMIT_FIELDS] = { false };
	size_t matched = 0;

	for (uint32_t i = 0; i < row->field_count; i++) {
		struct wire_text name = decode_text(in);
		uint64_t kind = decode_varint(in);
		size_t field = find_field(event, name, kind);
		struct field_plan plan = { .kind = (uint16_t)kind };

		if (kind > FIELD_TEXT)
			return error_new("the schema has an unknown kind of field");
		if (field < event->field_count) {
			if (seen[field])
				return error_new("the schema names a field twice");
			seen[field] = true;
			plan.offset = (uint16_t)event->fields[field].offset;
			matched++;
		}
		TRY_ALLOC(array_push(&decoder->fields, plan));
	}
	row->lacks_fields = matched < event->field_count;
	return NULL;
}

struct error *decoder_load(struct decoder *decoder, struct bytes schema)
{
	while (bytes_left(&schema)) {
		struct row_plan row = { .type = find_event(decode_text(&schema)),
					.first_field = (uint32_t)decoder->fields.count };
		uint64_t field_count = decode_varint(&schema);

		if (decoder->rows.count == LIMIT_EVENT_TYPES)
			return error_new("the schema exceeds the limit of %d event types",
					 LIMIT_EVENT_TYPES);
		if (field_count > LIMIT_FIELDS)
			return error_new("the schema exceeds the limit of %d fields in an event",
					 LIMIT_FIELDS);
		row.field_count = (uint32_t)field_count;
		TRY(load_fields(decoder, &schema, &row));
		TRY_ALLOC(array_push(&decoder->rows, row));
	}
	return schema.overrun ? error_new("the schema is malformed") : NULL;
}

void decoder_free(struct decoder *decoder)
{
	array_free(&decoder->rows);
	array_free(&decoder->fields);
}

bool decode_fields(const struct decoder *decoder, uint64_t file_type, struct bytes *in,
		   struct event *event)
{
	/* Copies stay in registers: the stores into `event` might otherwise alias them. */
	const struct row_plan row = decoder->rows.items[file_type];
	const struct field_plan *fields = decoder->fields.items;
	struct bytes rest = *in;

	if (row.lacks_fields)
		memset(event, 0, sizeof(*event));
	for (uint32_t i = 0; i < row.field_count; i++) {
		struct field_plan field = fields[row.first_field + i];
		char *place = (char *)event + field.offset;

		if (__builtin_expect(field.kind == FIELD_TEXT, 0)) {
			struct wire_text text = decode_text(&rest);

			if (field.offset)
				memcpy(place, &text, sizeof(text));
			continue;
		}

		uint64_t value = decode_varint(&rest);

		if (__builtin_expect(field.kind == FIELD_INT, 0))
			value = (uint64_t)zigzag_decode(value);
		if (field.offset)
			memcpy(place, &value, sizeof(value));
	}
	event->type = row.type;
	*in = rest;
	return !rest.overrun;
}
