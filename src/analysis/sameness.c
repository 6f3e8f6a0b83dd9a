/* Compares the span events of two recordings, one by one. */
#include "analysis/span_checks.h"
#include "base/text.h"
#include "base/units.h"
#include "model/event_log.h"
#include "wire/span_fields.h"

#include <inttypes.h>

struct run {
	struct event_log log;
	const struct event *event;
	/* The recorder's ids depend on timing, so these count from 1 by first use. */
	struct set threads, sources;
	bool has_random_ids;
};

static void run_free(struct run *run)
{
	event_log_close(&run->log);
	set_free(&run->threads);
	set_free(&run->sources);
}

static struct error *advance(struct run *run)
{
	do {
		TRY(event_log_next(&run->log, &run->event));
		if (run->event && run->event->type == EVENT_span_source)
			run->has_random_ids |= !run->event->span_source.deterministic;
	} while (run->event && !span_fields_of(run->event));
	if (run->event)
		TRY_ALLOC(set_add(&run->threads, &span_fields_of(run->event)->thread) &&
			  set_add(&run->sources, &span_fields_of(run->event)->source));
	return NULL;
}

/* A field's value, as it compares between runs. */
struct value {
	uint64_t number;
	struct wire_text text;
};

static struct value value_of(const struct run *run, const struct field_schema *field)
{
	const void *at = (const char *)run->event + field->offset;

	if (field->kind == FIELD_TEXT)
		return (struct value){ .text = *(const struct wire_text *)at };
	if (field->offset == offsetof(struct event, instant.thread))
		return (struct value){ set_find(&run->threads, at) };
	if (field->offset == offsetof(struct event, instant.source))
		return (struct value){ set_find(&run->sources, at) };
	if (field->offset == offsetof(struct event, instant.label))
		return (struct value){ 0 };
	return (struct value){ *(const uint64_t *)at };
}

static bool have_same_label(const struct run *a, const struct run *b)
{
	struct span_label first = event_log_label(&a->log, a->event),
			  second = event_log_label(&b->log, b->event);

	return text_equal(first.scope, second.scope) && text_equal(first.name, second.name);
}

static const char *name_event(const struct run *run, struct strings *texts)
{
	if (!run->event)
		return "missing";

	struct span_label label = event_log_label(&run->log, run->event);

	return strings_format(texts, "%s%s%s%s%s", wire_schema[run->event->type].name,
			      *label.name ? " " : "", label.scope, *label.name ? ":" : "",
			      label.name);
}

/* Sets `*words` if the current events differ. */
static struct error *compare(const struct run *a, const struct run *b, struct strings *texts,
			     const char **words)
{
	if (!a->event || !b->event || a->event->type != b->event->type || !have_same_label(a, b)) {
		const char *here = name_event(a, texts), *there = name_event(b, texts);

		TRY_ALLOC(here && there);
		*words = strings_format(texts, "%s here, but %s there", here, there);
		TRY_ALLOC(*words);
		return NULL;
	}

	const struct event_schema *schema = &wire_schema[a->event->type];

	for (const struct field_schema *field = schema->fields;
	     field < schema->fields + schema->field_count; field++) {
		struct value here = value_of(a, field), there = value_of(b, field);

		if (here.number == there.number && here.text.size == there.text.size &&
		    (!here.text.size || !memcmp(here.text.data, there.text.data, here.text.size)))
			continue;

		const char *event = name_event(a, texts);

		TRY_ALLOC(event);
		if (field->kind == FIELD_TEXT)
			*words = strings_format(texts, "%s, with a change in its %s", event,
						field->name);
		else
			*words = strings_format(
				texts,
				field->kind == FIELD_INT ?
					"%s, with %s %" PRId64 " here and %" PRId64 " there" :
					"%s, with %s %" PRIu64 " here and %" PRIu64 " there",
				event, field->name, here.number, there.number);
		TRY_ALLOC(*words);
		break;
	}
	return NULL;
}

static struct error *run_open(struct run *run, const char *path)
{
	*run = (struct run){ .threads = SET_OF(uint64_t), .sources = SET_OF(uint64_t) };
	return event_log_open(&run->log, path);
}

/* Why runs that agree as far as they go may still not be the same, or NULL. */
static const char *find_doubt(const struct run *a, const struct run *b, uint64_t count)
{
	if (!count)
		return "neither holds a span event";
	if (store_status(a->log.reader)->cut_short || store_status(b->log.reader)->cut_short)
		return "they agree, but one was cut short";
	return a->log.has_loss || b->log.has_loss ? "they agree, but events were lost" : NULL;
}

struct error *check_sameness(const char *path, const char *other_path, struct table *checks,
			     bool *passed)
{
	CLEANUP(run_free) struct run a = { 0 };
	CLEANUP(run_free) struct run b = { 0 };
	const char *difference = NULL, *doubt = NULL, *detail;
	uint64_t count = 0;

	TRY(run_open(&a, path));
	TRY(run_open(&b, other_path));
	for (; !difference; count++) {
		TRY(advance(&a));
		TRY(advance(&b));
		if (!a.event && !b.event)
			break;
		TRY(compare(&a, &b, &checks->texts, &difference));
	}
	if (difference)
		detail = strings_format(&checks->texts, "%sevent %s is %s",
					a.has_random_ids || b.has_random_ids ?
						"not captured in deterministic mode; " :
						"",
					format_count(count).text, difference);
	else if ((doubt = find_doubt(&a, &b, count)))
		detail = doubt;
	else
		detail = strings_format(&checks->texts, "%s span events are the same, times apart",
					format_count(count).text);
	TRY_ALLOC(detail);
	*passed &= !difference && !doubt;
	return TABLE_ADD(checks, text_cell("same"), CELL(BOOL, !difference && !doubt),
			 text_cell(detail));
}
