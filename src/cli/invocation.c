#include "cli/invocation.h"

#include "analysis/overview.h"
#include "base/text.h"
#include "export/json.h"
#include "export/text_table.h"

#include <sys/ioctl.h>

enum {
	PLAIN_WIDTH = 120,
	NARROWEST = 60
};

void print_error(const struct error *err)
{
	fputs("wallpath: ", stderr);
	text_print(stderr, err->message);
	if (err->hint) {
		fputs("\n  ", stderr);
		text_print(stderr, err->hint);
	}
	fputc('\n', stderr);
}

static struct screen screen_for(FILE *out)
{
	const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
	struct screen screen = { .out = out, .width = PLAIN_WIDTH };
	struct winsize size;

	if (!isatty(fileno(out)))
		return screen;
	if (ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col)
		screen.width = MAX(size.ws_col, NARROWEST);
	screen.has_colour =
		!(no_colour && *no_colour) && !(terminal && text_equal(terminal, "dumb"));
	return screen;
}

struct error *open_result(struct invocation *invocation, const char *recording_path)
{
	/* A command owns standard output. */
	if (!invocation->result_path && invocation->record.target.kind == TARGET_COMMAND)
		TRY(out_file_adopt(&invocation->result, STDERR_FILENO, "standard error"));
	else
		TRY(out_file_open(&invocation->result,
				  invocation->result_path ? invocation->result_path : "-",
				  recording_path));
	invocation->screen = screen_for(invocation->result.stream);
	return NULL;
}

struct error *open_page(struct invocation *invocation, const char *path, const char *recording_path,
			struct out_file *page)
{
	bool owns_output = invocation->record.target.kind != TARGET_COMMAND;
	const char *result = invocation->result_path ? invocation->result_path :
			     owns_output	     ? "-" :
						       NULL;

	if (result && is_same_file(path, result))
		return error_hint(usage_error(invocation,
					      "--html and the result would both go to '%s'", path),
				  "give the page a file of its own, as in --html report.html");
	return out_file_open(page, path, recording_path);
}

static void announce(const struct record_options *options)
{
	if (options->target.kind != TARGET_COMMAND && isatty(STDERR_FILENO))
		fputs(options->duration_ns ? "wallpath: recording; Ctrl-C ends it early\n" :
					     "wallpath: recording until Ctrl-C\n",
		      stderr);
}

struct error *record_target(struct invocation *invocation, struct record_outcome *outcome)
{
	static const struct record_observer observer = { print_error, announce };
	const struct filter *filter = &invocation->view.filter;

	syscall_selection_bound(&invocation->record.collect.syscalls, filter->has_min,
				filter->min_ns, filter->max_ns);
	outcome->fd = -1;
	invocation->is_supervising = true;
	TRY(supervisor_start(&invocation->supervisor, &invocation->record.target,
			     invocation->record.as_root));

	struct error *err =
		record(&invocation->record, &invocation->supervisor, &observer, outcome);

	if (!invocation->supervisor.has_command)
		supervisor_close(&invocation->supervisor);
	return err;
}

struct error *recording_operand(struct invocation *invocation, size_t first, const char **path)
{
	size_t count = invocation->operands.count;

	*path = first < count ? invocation->operands.items[first] : DEFAULT_RECORDING;
	if (count > first + 1)
		return error_hint(
			usage_error(invocation, "unexpected argument '%s'",
				    invocation->operands.items[first + 1]),
			"a command to record goes after --, as in: wallpath why -- make -j2");
	if (invocation->recording_flag)
		return error_hint(usage_error(invocation,
					      "--%s is for recording, but there is no TARGET",
					      invocation->recording_flag),
				  "add -- COMMAND, -p PID, -t TID, --cgroup PATH or --all");
	if (first < count && !strpbrk(*path, "./") && access(*path, F_OK))
		return error_hint(error_from_errno("cannot open %s", *path),
				  "to record a command, put it after --: wallpath why -- %s",
				  *path);
	if (first >= count && access(*path, F_OK))
		return error_hint(
			usage_error(invocation,
				    "there is no %s here, and no FILE or TARGET was given", *path),
			"try: sudo wallpath why -- COMMAND");
	return NULL;
}

static struct error *load_model(const struct invocation *invocation, const char *path, int fd,
				struct model **model)
{
	TRY(model_load(path, fd, model));
	return filter_check(&invocation->view.filter, *model);
}

struct error *obtain_model(struct invocation *invocation, size_t first, struct model **model)
{
	const char *path = invocation->record.output_path;
	struct record_outcome outcome;

	if (!has_target(invocation)) {
		TRY(recording_operand(invocation, first, &path));
		TRY(open_result(invocation, path));
		return load_model(invocation, path, -1, model);
	}
	if (invocation->operands.count > first)
		return error_hint(usage_error(invocation, "give either the file '%s' or a TARGET",
					      invocation->operands.items[first]),
				  "-o FILE says where a new recording goes");
	TRY(open_result(invocation, path));

	struct error *err = record_target(invocation, &outcome);
	AUTO_CLOSE int fd = outcome.fd;

	return err ? err : load_model(invocation, path, fd, model);
}

struct error *print_rows(struct invocation *invocation, const struct model *model,
			 struct table **rows)
{
	static const struct column columns[] = { { "schema" }, { "rows" }, { "quality" } };
	AUTO(table) *quality = NULL;
	AUTO(table) *result = NULL;

	if (!invocation->wants_json) {
		TRY(text_write_table(&invocation->screen, model, *rows, invocation->most_rows));
		if (model) {
			putc('\n', invocation->screen.out);
			text_write_quality(&invocation->screen, model, NULL);
		}
		return NULL;
	}
	if (model)
		TRY(quality_record(model, &quality));
	TRY(TABLE_NEW(columns, &result));
	TRY(TABLE_ADD(result, CELL(NUMBER, JSON_SCHEMA), TABLE_CELL(rows), RECORD_CELL(&quality)));
	json_write_record(invocation->screen.out, model, result);
	return NULL;
}
