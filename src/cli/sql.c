#include "base/text.h"
#include "cli/flags.h"
#include "cli/progress_line.h"
#include "export/query.h"
#include "export/text_table.h"

static const struct syntax syntax = {
	.usage = "[FILE] QUERY",
	.about = "Runs one read-only SQL query, in SQLite's dialect, on a recording.\v"
		 "The main tables are threads, intervals, wakeups, stacks, samples and "
		 "critical_path. Each view has report_VIEW, and each event type event_TYPE.\n\n"
		 "  wallpath sql 'SELECT name FROM sqlite_schema' --limit 0\n"
		 "  wallpath sql 'PRAGMA table_info(intervals)'\n"
		 "  wallpath sql 'SELECT kind, sum(ns) FROM critical_path GROUP BY kind'",
	.groups = FLAGS_SUBJECT | FLAGS_RESULT | FLAGS_LIMIT | FLAGS_FILTER | FLAGS_DURATIONS,
};

/* A saved query often starts with a comment, which would pass for a flag. */
static void skip_opening_comment(struct invocation *invocation)
{
	for (int i = 1; i < invocation->argc; i++) {
		char *word = invocation->argv[i], *line_end = strchr(word, '\n');

		if (line_end && text_starts_with(word, "--") && word[strcspn(word, "= \n")] != '=')
			invocation->argv[i] = line_end;
	}
}

static struct error *take_query(struct invocation *invocation, const char **sql)
{
	size_t count = invocation->operands.count;

	if (count > 2)
		return error_hint(usage_error(invocation, "unexpected argument '%s'",
					      invocation->operands.items[2]),
				  "put the query in quotes");
	if (!count || (count == 1 && access(invocation->operands.items[0], F_OK) == 0))
		return error_hint(usage_error(invocation, "give a query"),
				  "try: wallpath sql " DEFAULT_RECORDING
				  " 'SELECT * FROM threads'");
	if (count == 2 && access(invocation->operands.items[0], F_OK) &&
	    access(invocation->operands.items[1], F_OK) == 0)
		return error_hint(usage_error(invocation, "the recording goes before the query"),
				  "try: wallpath sql FILE 'SELECT * FROM threads'");
	*sql = invocation->operands.items[--invocation->operands.count];
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	AUTO(model) *model = NULL;
	CLEANUP(query_result_free) struct query_result result = { 0 };
	CLEANUP(progress_line_end) struct progress_line line = { 0 };
	struct export_request request = { .progress = progress_line_start(&line, NULL) };
	const char *sql = NULL;

	skip_opening_comment(invocation);
	TRY(parse_arguments(invocation, &syntax, NULL));
	TRY(take_query(invocation, &sql));
	TRY(recording_operand(invocation, 0, &request.path));
	TRY(obtain_model(invocation, 0, &model));
	request.model = model;
	request.options = invocation->view;
	TRY(query_run(&request, sql, &result));
	progress_line_end(&line);
	if (invocation->wants_json)
		return print_rows(invocation, model, &result.rows);
	TRY(query_write_text(&invocation->screen, result.rows, invocation->most_rows));
	putc('\n', invocation->screen.out);
	text_write_quality(&invocation->screen, model, NULL);
	return NULL;
}

const struct subcommand sql_command = { "sql", "run a SQL query on a recording", run };
