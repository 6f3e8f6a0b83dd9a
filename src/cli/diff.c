#include "analysis/overview.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/flags.h"
#include "export/html.h"
#include "export/json.h"
#include "export/text_diff.h"

enum {
	KEY_HTML = OWN_FLAG,
	KEY_FAIL_OVER
};

struct options {
	const char *html_path;
	const char *limit; /* as it was typed; NULL if there is none */
	double limit_percent;
	uint64_t limit_ns;
};

static struct error *take_limit(struct options *options, const char *value)
{
	const char *number = value + strspn(value, " +");
	size_t length = strspn(number, "0123456789.");
	const char *unit = number + length + strspn(number + length, " ");
	char *end;
	double percent = strtod(number, &end);
	bool is_percent = length && end == number + length && (!*unit || text_equal(unit, "%"));

	options->limit = value;
	options->limit_percent = is_percent ? percent : 0;
	options->limit_ns = 0;
	if (is_percent || !failed(parse_duration(number, &options->limit_ns)))
		return NULL;
	return error_new("'%s' is neither a share such as 10%% nor a duration such as 250ms",
			 value);
}

static struct error *take(void *context, int key, const char *value)
{
	struct options *options = context;

	if (key == KEY_FAIL_OVER)
		return take_limit(options, value);
	options->html_path = value;
	return *value ? NULL : error_new("the path is empty");
}

static const struct argp_option flags[] = {
	{ "html", KEY_HTML, "FILE", 0, "also write a page with a differential flame graph", 1 },
	{ "fail-over", KEY_FAIL_OVER, "LIMIT", 0,
	  "exit with 1 if the run time grew by more than this: 10%, 10 (also percent) or 250ms" },
	{ 0 },
};

static const struct syntax syntax = {
	.usage = "BEFORE AFTER",
	.about =
		"Shows which causes grew and shrank between two recordings. They are matched by program, kind and function."
		"\vAfter two runs of `wallpath why`, try: wallpath diff wallpath.data.old wallpath.data",
	.groups = FLAGS_RESULT | FLAGS_LIMIT,
	.flags = flags,
	.take = take,
};

static struct error *print_json(FILE *out, const struct diff *diff)
{
	static const struct column columns[] = {
		{ "schema" },  { "before_wall_ns" }, { "after_wall_ns" }, { "rows" },
		{ "quality" }, { "before_quality" }, { "after_quality" },
	};
	AUTO(table) *rows = NULL;
	AUTO(table) *quality = NULL;
	AUTO(table) *before = NULL;
	AUTO(table) *after = NULL;
	AUTO(table) *result = NULL;

	TRY(diff_table(diff, &rows));
	TRY(diff_quality_record(diff, &quality));
	TRY(quality_record(diff->sides[BEFORE]->model, &before));
	TRY(quality_record(diff->sides[AFTER]->model, &after));
	TRY(TABLE_NEW(columns, &result));
	TRY(TABLE_ADD(result, CELL(NUMBER, JSON_SCHEMA), CELL(NS, diff->sides[BEFORE]->wall_ns),
		      CELL(NS, diff->sides[AFTER]->wall_ns), TABLE_CELL(&rows),
		      RECORD_CELL(&quality), RECORD_CELL(&before), RECORD_CELL(&after)));
	json_write_record(out, NULL, result);
	return NULL;
}

static struct error *judge(const struct options *options, const struct diff *diff,
			   const char *const names[SIDES])
{
	uint64_t before = diff->sides[BEFORE]->wall_ns, after = diff->sides[AFTER]->wall_ns;
	long double allowed_ns =
		(long double)before * options->limit_percent / 100 + options->limit_ns;

	/* A recording that stops early would pass for a fast run. */
	for (enum diff_side side = BEFORE; side < SIDES; side++)
		if (diff->sides[side]->model->quality.cut_short ||
		    diff->sides[side]->subject.is_unfinished)
			return error_hint(
				error_new("--fail-over needs whole runs, but %s ends early",
					  names[side]),
				"record it again, until the command exits");
	if (diff_own_failure(diff, AFTER))
		return error_hint(
			error_new("--fail-over needs whole runs, but the command in %s failed",
				  names[AFTER]),
			"record a run that ends as the earlier one did");
	if (after <= before || after - before <= allowed_ns)
		return NULL;
	return error_new("the run time grew by %s (%s), which is more than --fail-over %s",
			 format_duration(after - before).text,
			 format_share(after - before, before).text, options->limit);
}

static struct error *open_outputs(struct invocation *invocation, const struct options *options,
				  struct out_file *page)
{
	const char *const *names = invocation->operands.items;

	if (invocation->result_path)
		TRY(out_file_check(invocation->result_path, names[AFTER]));
	TRY(open_result(invocation, names[BEFORE]));
	if (!options->html_path)
		return NULL;
	TRY(out_file_check(options->html_path, names[AFTER]));
	return open_page(invocation, options->html_path, names[BEFORE], page);
}

static struct error *explain_file(const char *path, struct model **model, struct explanation *out)
{
	TRY(model_load(path, -1, model));

	struct error *err = explain(*model, &(struct subject_options){ 0 }, out);

	return err ? error_wrap(err, "%s", path) : NULL;
}

static struct error *run(struct invocation *invocation)
{
	struct options options = { 0 };
	CLEANUP(out_file_close) struct out_file page = { 0 };
	AUTO(model) *old_model = NULL;
	AUTO(model) *new_model = NULL;
	CLEANUP(explanation_free) struct explanation before = { 0 };
	CLEANUP(explanation_free) struct explanation after = { 0 };
	CLEANUP(diff_free) struct diff diff = { 0 };

	TRY(parse_arguments(invocation, &syntax, &options));
	if (invocation->operands.count != SIDES)
		return error_hint(usage_error(invocation, "name two recordings, the earlier first"),
				  "try: wallpath diff wallpath.data.old wallpath.data");

	const char *const *names = invocation->operands.items;

	TRY(open_outputs(invocation, &options, &page));
	TRY(explain_file(names[BEFORE], &old_model, &before));
	TRY(explain_file(names[AFTER], &new_model, &after));
	TRY(diff_compare(&before, &after, &diff));
	TRY(invocation->wants_json ?
		    print_json(invocation->screen.out, &diff) :
		    text_write_diff(&invocation->screen, &diff, names, invocation->most_rows));
	if (page.stream)
		TRY(html_write_diff(page.stream, &diff, names));
	/* The results are wanted most when the limit is passed. */
	TRY(out_file_commit(&invocation->result));
	TRY(out_file_commit(&page));
	return options.limit ? judge(&options, &diff, names) : NULL;
}

const struct subcommand diff_command = { "diff", "show what changed between two recordings", run };
