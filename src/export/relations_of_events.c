/* A table for each event type. The model does not keep events, so the file is read again. */
#include "base/text.h"
#include "export/relation_writer.h"
#include "store/reader.h"

enum {
	COLUMNS_MAX = 1 + sizeof(struct event) / sizeof(uint64_t),
	ESCAPE_BYTES = 4
};

struct event_tables {
	struct outlet outlets[EVENT_TYPES];
	struct attribute attributes[EVENT_TYPES][COLUMNS_MAX];
	/* For the row in hand. */
	ARRAY(char) raw;
	ARRAY(char) texts;
};

/* A field holds any bytes. Text cannot, so NULs, backslashes and invalid bytes become \xNN. */
static struct error *add_text(struct event_tables *tables, struct wire_text text)
{
	TRY_ALLOC(array_reserve(&tables->raw, text.size + 1) && tables->raw.items &&
		  tables->texts.items);
	memcpy(tables->raw.items, text.size ? text.data : "", text.size);
	tables->raw.items[text.size] = '\0';

	char *to = tables->texts.items + tables->texts.count;

	for (const char *at = tables->raw.items; at < tables->raw.items + text.size;) {
		const char *start = at;
		uint32_t character = text_next(&at);

		if (!character || character == '\\' || character >= TEXT_INVALID)
			to += snprintf(to, ESCAPE_BYTES + 1, "\\x%02x", (uint8_t)*start);
		else
			to = mempcpy(to, start, (size_t)(at - start));
	}
	*to++ = '\0';
	tables->texts.count = (size_t)(to - tables->texts.items);
	return NULL;
}

static const void *field_of(const struct event *event, const struct field_schema *field)
{
	return (const char *)event + field->offset;
}

static struct error *write_event(struct event_tables *tables, const struct event *event)
{
	const struct event_schema *schema = &wire_schema[event->type];
	const struct field_schema *fields = schema->fields;
	struct cell cells[COLUMNS_MAX];
	size_t room = 0;

	/* Cells point into the texts, which must not move meanwhile. */
	for (size_t i = 0; i < schema->field_count; i++)
		if (fields[i].kind == FIELD_TEXT)
			room += ((const struct wire_text *)field_of(event, &fields[i]))->size *
					ESCAPE_BYTES +
				1;
	TRY_ALLOC(array_reserve(&tables->texts, room));
	tables->texts.count = 0;
	cells[0] = CELL(NS, event->time_ns);
	for (size_t i = 0; i < schema->field_count; i++) {
		const void *value = field_of(event, &fields[i]);

		if (fields[i].kind == FIELD_TEXT) {
			cells[1 + i] = text_cell(tables->texts.items + tables->texts.count);
			TRY(add_text(tables, *(const struct wire_text *)value));
		} else {
			cells[1 + i] = CELL(NUMBER, *(const uint64_t *)value);
		}
	}
	return outlet_row(&tables->outlets[event->type], cells);
}

static struct error *begin_table(struct event_tables *tables, struct relation_writer *writer,
				 enum event_type type)
{
	static const enum attribute_type types[] = {
		[FIELD_UINT] = TYPE_UNSIGNED, [FIELD_INT] = TYPE_INTEGER, [FIELD_TEXT] = TYPE_TEXT
	};
	const struct event_schema *schema = &wire_schema[type];
	struct attribute *attributes = tables->attributes[type];

	outlet_init(&tables->outlets[type], writer, "event_%s", schema->name);
	tables->outlets[type].relation.slot = type;
	attributes[0] = (struct attribute){ "time_ns", TYPE_UNSIGNED };
	for (size_t i = 0; i < schema->field_count; i++)
		attributes[1 + i] =
			(struct attribute){ schema->fields[i].name, types[schema->fields[i].kind] };
	return outlet_begin(&tables->outlets[type], attributes, 1 + schema->field_count);
}

static void event_tables_free(struct event_tables *tables)
{
	array_free(&tables->raw);
	array_free(&tables->texts);
}

struct error *relations_of_events(struct relation_writer *writer)
{
	const struct export_request *request = writer->request;
	CLEANUP(event_tables_free) struct event_tables tables = { 0 };
	AUTO(store_reader) *reader = NULL;
	const struct event *event;
	bool needs_rows = false;
	uint64_t activities = 0;

	for (enum event_type type = 0; type < EVENT_TYPES; type++) {
		TRY(begin_table(&tables, writer, type));
		needs_rows |= tables.outlets[type].need == NEED_ROWS;
	}
	if (!needs_rows)
		return NULL;
	progress_begin(request->progress, "copying events",
		       writer->sink->need ? 0 : request->model->quality.events);
	TRY(store_reader_open(request->path, &reader));
	for (;;) {
		TRY(store_next(reader, &event));
		if (!event)
			return NULL;
		/* A recording that is still growing ends where it did for the model. */
		activities += wire_schema[event->type].is_activity;
		if (activities > request->model->quality.events)
			return NULL;
		if (tables.outlets[event->type].need == NEED_ROWS)
			TRY(write_event(&tables, event));
	}
}
