#include "export/event_line.h"

#include "export/json.h"
#include "wire/span_fields.h"

#include <inttypes.h>

/* A command's arguments end with NULs, and are shown with spaces between them. */
static struct error *write_text(FILE *out, struct wire_text text)
{
	while (text.size && !text.data[text.size - 1])
		text.size--;

	AUTO_FREE char *copy = calloc(text.size + 1, 1);

	TRY_ALLOC(copy);
	for (size_t i = 0; i < text.size; i++)
		copy[i] = (char)(text.data[i] ? text.data[i] : ' ');
	json_write_text(out, copy);
	return NULL;
}

static void write_causes(FILE *out, const struct event_instant *fields)
{
	putc_unlocked('[', out);
	for (size_t i = 0; i < span_cause_count(fields); i++)
		fprintf(out, "%s%" PRIu64, i ? "," : "", span_cause_at(fields, i));
	putc_unlocked(']', out);
}

static void write_hexadecimal(FILE *out, struct wire_text bytes)
{
	putc_unlocked('"', out);
	for (size_t i = 0; i < bytes.size; i++)
		fprintf(out, "%02x", (uint8_t)bytes.data[i]);
	putc_unlocked('"', out);
}

static struct error *write_field(FILE *out, const struct event *event,
				 const struct field_schema *field)
{
	const struct event_instant *span = span_fields_of(event);
	const void *at = (const char *)event + field->offset;

	fprintf(out, ",\"%s\":", field->name);
	if (field->kind == FIELD_UINT)
		fprintf(out, "%" PRIu64, *(const uint64_t *)at);
	else if (field->kind == FIELD_INT)
		fprintf(out, "%" PRId64, *(const int64_t *)at);
	else if (span && at == &span->causes)
		write_causes(out, span);
	else if (span && at == &span->payload)
		write_hexadecimal(out, span->payload);
	else
		return write_text(out, *(const struct wire_text *)at);
	return NULL;
}

struct error *json_write_event(FILE *out, const struct event_log *log, const struct event *event)
{
	const struct event_schema *schema = &wire_schema[event->type];

	fprintf(out, "{\"time_ns\":%" PRIu64 ",\"event\":\"%s\"",
		event->time_ns - MIN(log->start_ns, event->time_ns), schema->name);
	if (span_fields_of(event) && event->type != EVENT_span_end) {
		struct span_label label = event_log_label(log, event);

		fputs_unlocked(",\"scope\":", out);
		json_write_text(out, label.scope);
		fputs_unlocked(",\"name\":", out);
		json_write_text(out, label.name);
	}
	for (size_t i = 0; i < schema->field_count; i++)
		TRY(write_field(out, event, &schema->fields[i]));
	fputs_unlocked("}\n", out);
	return NULL;
}
