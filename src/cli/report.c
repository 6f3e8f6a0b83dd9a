#include "analysis/overview.h"
#include "analysis/views.h"
#include "base/units.h"
#include "cli/flags.h"
#include "export/json.h"
#include "export/text_table.h"

enum {
	KEY_LOCK = OWN_FLAG,
	KEY_MAX_WAITERS
};

static const struct argp_option flags[] = {
	{ "lock", KEY_LOCK, "LOCK", 0, "of the locks, only this symbol or address", 1 },
	{ "max-waiters", KEY_MAX_WAITERS, "N", 0, "flag a lock with more waiters at once (100)" },
	{ 0 },
};

static struct error *take(void *context, int key, const char *value)
{
	struct view_options *options = context;
	uint64_t waiters;

	if (key == KEY_LOCK) {
		options->lock = value;
		return *value ? NULL : error_new("give a symbol or an address");
	}
	TRY(parse_number(value, 1, INT32_MAX, &waiters));
	options->max_waiters = (uint32_t)waiters;
	return NULL;
}

/* The caller frees it. NULL without memory. */
static char *describe_views(void)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	fputs("Shows one view of a recording.\vVIEW is one of:\n", out);
	for (const struct view *const *view = views; *view; view++)
		if ((*view)->table)
			fprintf(out, "  %-10s %s\n", (*view)->name, (*view)->summary);
	fclose(out);
	return text;
}

static struct error *choose_view(struct invocation *invocation, const struct view **view)
{
	const struct subject_options *subject = &invocation->view.subject;
	struct error *err = choose_by_name(
		"view", invocation->operands.count ? invocation->operands.items[0] : "", views,
		(const void **)view);

	if (!err && !(*view)->table)
		err = error_hint(
			error_new("the view '%s' is a stack profile, not a table", (*view)->name),
			"try: wallpath export --format folded --view %s", (*view)->name);
	if (!err && *view != view_find("path") &&
	    (subject->tid || subject->from_ns || subject->to_ns || subject->span ||
	     subject->slowest || subject->request))
		err = error_hint(
			error_new(
				"--span, --slowest, --request, --thread, --from and --to choose the subject of the critical path, which '%s' does not use",
				(*view)->name),
			"--pid, --tid, --min and --max narrow this view");
	if (err)
		invocation->status = STATUS_USAGE;
	return err;
}

static size_t section_count(const struct view *view)
{
	size_t count = 0;

	while (count < VIEW_SECTIONS_MAX && view->sections[count].key)
		count++;
	return count;
}

static struct error *print_sections(struct invocation *invocation, const struct model *model,
				    const struct view *view, bool after_rows)
{
	for (size_t i = 0; i < section_count(view); i++) {
		AUTO(table) *section = NULL;

		if (view->sections[i].follows_rows != after_rows)
			continue;
		TRY(view->sections[i].table(model, &invocation->view, &section));
		if (!section->title)
			continue;
		TRY(text_write_table(&invocation->screen, model, section, invocation->most_rows));
		putc('\n', invocation->screen.out);
	}
	return NULL;
}

static struct error *print_text(struct invocation *invocation, const struct model *model,
				const struct view *view)
{
	AUTO(table) *rows = NULL;

	invocation->view.most_rows = invocation->most_rows;
	TRY((view->digest ? view->digest : view->table)(model, &invocation->view, &rows));
	TRY(print_sections(invocation, model, view, false));
	TRY(text_write_table(&invocation->screen, model, rows, invocation->most_rows));
	putc('\n', invocation->screen.out);
	TRY(print_sections(invocation, model, view, true));
	text_write_quality(&invocation->screen, model, NULL);
	return NULL;
}

static struct error *print_json(struct invocation *invocation, const struct model *model,
				const struct view *view)
{
	enum {
		USUAL_KEYS = 3
	};
	struct column columns[USUAL_KEYS + VIEW_SECTIONS_MAX] = { { "schema" },
								  { "rows" },
								  { "quality" } };
	AUTO(table) *rows = NULL;
	AUTO(table) *quality = NULL;
	AUTO(table) *result = NULL;

	TRY(view->table(model, &invocation->view, &rows));
	TRY(quality_record(model, &quality));
	TRY(table_new(columns, USUAL_KEYS, &result));
	TRY(TABLE_ADD(result, CELL(NUMBER, JSON_SCHEMA), TABLE_CELL(&rows), RECORD_CELL(&quality)));
	for (size_t i = 0; i < section_count(view); i++) {
		const struct view_section *section = &view->sections[i];
		AUTO(table) *table = NULL;

		TRY(section->table(model, &invocation->view, &table));
		TRY_ALLOC(array_push(&result->cells, section->is_record ? RECORD_CELL(&table) :
									  TABLE_CELL(&table)));
		columns[result->column_count++].key = section->key;
	}
	json_write_record(invocation->screen.out, model, result);
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	AUTO_FREE char *about = describe_views();
	struct syntax syntax = {
		.usage = "VIEW TARGET\nVIEW [FILE]",
		.about = about,
		.flags = flags,
		.take = take,
		.groups = FLAGS_TARGET | FLAGS_RECORDING | FLAGS_SUBJECT | FLAGS_RESULT |
			  FLAGS_LIMIT | FLAGS_FILTER | FLAGS_DURATIONS,
	};
	const struct view *view;
	AUTO(model) *model = NULL;

	TRY(parse_arguments(invocation, &syntax, &invocation->view));
	TRY(choose_view(invocation, &view));
	if (view->source)
		collect_request(&invocation->record.collect, view->source);
	TRY(obtain_model(invocation, 1, &model));
	TRY(view_check_source(view, model));
	return (invocation->wants_json ? print_json : print_text)(invocation, model, view);
}

const struct subcommand report_command = { "report", "show one view of a recording, such as cpu",
					   run };
