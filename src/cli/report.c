#include "analysis/views.h"
#include "cli/flags.h"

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
	struct error *err = choose_by_name(
		"view", invocation->operands.count ? invocation->operands.items[0] : "", views,
		(const void **)view);

	if (!err && !(*view)->table)
		err = error_hint(
			error_new("the view '%s' is a stack profile, not a table", (*view)->name),
			"try: wallpath export --format folded --view %s", (*view)->name);
	if (err)
		invocation->status = STATUS_USAGE;
	return err;
}

static struct error *run(struct invocation *invocation)
{
	AUTO_FREE char *about = describe_views();
	struct syntax syntax = {
		.usage = "VIEW TARGET\nVIEW [FILE]",
		.about = about,
		.groups = FLAGS_TARGET | FLAGS_RECORDING | FLAGS_SUBJECT | FLAGS_RESULT |
			  FLAGS_LIMIT | FLAGS_FILTER | FLAGS_DURATIONS,
	};
	const struct view *view;
	AUTO(model) *model = NULL;
	AUTO(table) *rows = NULL;

	TRY(parse_arguments(invocation, &syntax, NULL));
	TRY(choose_view(invocation, &view));
	TRY(obtain_model(invocation, 1, &model));
	TRY((view->digest && !invocation->wants_json ? view->digest : view->table)(
		model, &invocation->view, &rows));
	return print_rows(invocation, model, &rows);
}

const struct subcommand report_command = { "report", "show one view of a recording, such as cpu",
					   run };
