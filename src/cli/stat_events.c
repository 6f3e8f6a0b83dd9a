#include "cli/stat_events.h"

#include "base/text.h"
#include "collect/counters/probe.h"

struct error *stat_check(struct invocation *invocation, const char *events)
{
	static const struct column columns[] = {
		{ "event" }, { "valid" }, { "status" }, { "reason" }
	};
	CLEANUP(event_list_free) struct event_list list = { 0 };
	AUTO(table) *rows = NULL;

	TRY(event_list_add(&list, events));
	TRY(event_list_probe(&list));
	TRY(TABLE_NEW(columns, &rows));
	array_for_each(event, &list.events) {
		bool is_valid = event->status == COUNTER_OK;

		if (!is_valid)
			invocation->status = STATUS_FAILED;
		TRY(TABLE_ADD(rows, text_cell(event->name), CELL(BOOL, is_valid),
			      text_cell(counter_status_name(event->status)),
			      text_cell(event->note)));
		if (invocation->wants_json)
			continue;
		screen_say(&invocation->screen, is_valid ? PLAIN : STRONG, "  %-4s  %s%s%s",
			   is_valid ? "ok" : "FAIL", event->name, event->note ? ": " : "",
			   event->note ? event->note : "");
		putc('\n', invocation->screen.out);
	}
	return invocation->wants_json ? print_rows(invocation, NULL, &rows) : NULL;
}

struct listing {
	struct table *rows;
	const char *word;
	bool has_hardware;
};

static struct error *is_supported(const char *name, bool *answer)
{
	CLEANUP(event_list_free) struct event_list list = { 0 };

	TRY(event_list_add(&list, name));
	TRY(event_list_probe(&list));
	*answer = false;
	array_for_each(event, &list.events)
		*answer |= event->status == COUNTER_OK;
	return NULL;
}

static struct error *add_name(void *context, const char *kind, const char *name)
{
	struct listing *listing = context;
	/* libpfm goes by the CPU's model, even where a virtual machine hides its counters. */
	bool is_here = listing->has_hardware || !text_equal(kind, "libpfm");

	if (!strstr(name, listing->word) && !text_equal(kind, listing->word))
		return NULL;
	if (text_equal(kind, "hardware") || text_equal(kind, "cache"))
		TRY(is_supported(name, &is_here));
	if (!is_here)
		return NULL;
	TRY_ALLOC(name = strings_add(&listing->rows->texts, name));
	return TABLE_ADD(listing->rows, text_cell(kind), text_cell(name));
}

struct error *stat_list(struct invocation *invocation, const char *word)
{
	static const struct column columns[] = { { "kind", "Kind" }, { "event", "Event" } };
	CLEANUP(event_list_free) struct event_list list = { 0 };
	AUTO_FREE char *wanted = strdup(word ? word : "");
	AUTO(table) *rows = NULL;
	const char *missing;

	TRY_ALLOC(wanted);
	normalise_counter_name(wanted);
	TRY(TABLE_NEW(columns, &rows));

	struct listing listing = { rows, wanted };

	TRY(is_supported("instructions", &listing.has_hardware));
	TRY(event_names_visit(&list, &(struct name_visitor){ add_name, &listing }, &missing));
	TRY(print_rows(invocation, NULL, &rows));
	fflush(invocation->screen.out);
	if (!listing.has_hardware)
		fputs("wallpath: no hardware counters are available here\n", stderr);
	if (missing)
		fprintf(stderr, "wallpath: %s\n", missing);
	return NULL;
}
