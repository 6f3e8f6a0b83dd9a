#include "analysis/overview.h"
#include "base/units.h"
#include "cli/flags.h"

static const struct syntax syntax = {
	.usage = "TARGET",
	.about =
		"Records switches, wake-ups and stacks into a file that the other commands read, on any machine."
		"\vWith a COMMAND the summary goes to standard error, and the exit status is the command's.",
	.groups = FLAGS_TARGET | FLAGS_RECORDING | FLAGS_RESULT | FLAGS_DURATIONS,
};

static struct error *print_json(struct invocation *invocation, const struct record_outcome *outcome)
{
	static const struct column columns[] = { { "file" }, { "size_bytes" } };
	AUTO(model) *model = NULL;
	AUTO(table) *rows = NULL;

	TRY(model_load(invocation->record.output_path, outcome->fd, &model));
	TRY(TABLE_NEW(columns, &rows));
	TRY(TABLE_ADD(rows, text_cell(invocation->record.output_path),
		      CELL(BYTES, outcome->size_bytes)));
	return print_rows(invocation, model, &rows);
}

static struct error *run(struct invocation *invocation)
{
	struct record_outcome outcome;

	TRY(parse_arguments(invocation, &syntax, NULL));
	if (invocation->operands.count || !has_target(invocation))
		return error_hint(
			usage_error(
				invocation,
				"say what to record: -- COMMAND, -p PID, -t TID, --cgroup PATH or --all"),
			"try: sudo wallpath record -o FILE -- make");
	TRY(open_result(invocation, invocation->record.output_path));

	struct error *err = record_target(invocation, &outcome);
	AUTO_CLOSE int fd = outcome.fd;

	TRY(err);
	if (invocation->wants_json)
		return print_json(invocation, &outcome);
	screen_say(&invocation->screen, PLAIN, "wallpath: recorded %s events in %s (%s), %s lost",
		   format_count(outcome.events).text, invocation->record.output_path,
		   format_size(outcome.size_bytes).text,
		   outcome.events_lost ? format_count(outcome.events_lost).text : "none");
	putc('\n', invocation->screen.out);
	return NULL;
}

const struct subcommand record_command = { "record", "record a target into a file", run };
