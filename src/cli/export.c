#include "cli/flags.h"
#include "cli/progress_line.h"
#include "export/formats.h"
#include "export/text_table.h"

#include <sys/stat.h>

enum {
	KEY_VIEW = OWN_FLAG
};

struct options {
	const struct format *format;
	const struct view *view;
	const char *output_path;
};

static struct error *take(void *context, int key, const char *value)
{
	struct options *options = context;

	if (key == 'f')
		return choose_by_name("format", value, formats, (const void **)&options->format);
	if (key == 'o') {
		options->output_path = value;
		return NULL;
	}
	TRY(choose_by_name("view", value, views, (const void **)&options->view));
	return options->view->profile ? NULL :
					error_new("the view '%s' is not a stack profile", value);
}

static const struct argp_option flags[] = {
	{ "format", 'f', "FORMAT", 0, "html, perfetto, pprof, folded, sqlite or jsonl", 1 },
	{ "output", 'o', "OUT", 0, "the file to write; - or nothing for standard output" },
	{ "view", KEY_VIEW, "VIEW", 0, "for pprof and folded: path (the default), cpu or waits" },
	{ 0 },
};

static const struct syntax syntax = {
	.usage = "--format FORMAT [FILE]",
	.about =
		"Writes a recording in a format that other tools read. Stacks are weighted in nanoseconds.",
	.groups = FLAGS_SUBJECT | FLAGS_FILTER | FLAGS_DURATIONS,
	.flags = flags,
	.take = take,
};

/* As after `>> FILE`, which no check of a name can see. */
static bool writes_into(FILE *out, const char *path)
{
	struct stat output, input;

	return fstat(fileno(out), &output) == 0 && stat(path, &input) == 0 &&
	       S_ISREG(input.st_mode) && output.st_dev == input.st_dev &&
	       output.st_ino == input.st_ino;
}

static struct error *run(struct invocation *invocation)
{
	struct options options = { .view = view_find("path") };
	AUTO(model) *model = NULL;
	CLEANUP(progress_line_end) struct progress_line line = { 0 };
	const char *path;

	TRY(parse_arguments(invocation, &syntax, &options));
	if (!options.format)
		return error_hint(usage_error(invocation, "name a format"),
				  "try: wallpath export --format folded -o out.folded");
	invocation->result_path = options.output_path;
	TRY(recording_operand(invocation, 0, &path));
	TRY(open_result(invocation, path));
	if (writes_into(invocation->screen.out, path))
		return error_hint(error_new("the output is the recording itself"),
				  "choose another name for the output");
	if (options.format->is_binary && isatty(fileno(invocation->screen.out)))
		return error_hint(usage_error(invocation,
					      "%s is a binary format, not for a terminal",
					      options.format->name),
				  "add -o OUT, or redirect the output");
	TRY(model_load(path, -1, &model));
	TRY(filter_check(&invocation->view.filter, model));
	TRY(view_check_source(options.view, model));
	/* Few formats have a place to say this. */
	if (model->quality.cut_short || model->quality.events_lost ||
	    model->target == TARGET_LIBRARY)
		text_write_quality(&(struct screen){ stderr, invocation->screen.width }, model,
				   NULL);
	return options.format->write(
		&(struct export_request){ model, options.view, invocation->view, path,
					  progress_line_start(&line, invocation->screen.out) },
		invocation->screen.out);
}

const struct subcommand export_command = { "export", "write a recording in another format", run };
