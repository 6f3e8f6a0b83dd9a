/* One run of wallpath: its arguments, where its result goes, and the recording that it works on. */
#pragma once
#include "analysis/views.h"
#include "cli/out_file.h"
#include "export/screen.h"
#include "record/recorder.h"

#include <argp.h>

#define DEFAULT_RECORDING "wallpath.data"

enum {
	STATUS_FAILED = 1,
	STATUS_USAGE = 2
};

struct invocation {
	int argc;
	char **argv; /* up to `--`, without the command's name */
	ARRAY(const char *) operands;

	struct record_options record;
	const char *recording_flag; /* one that was given and makes sense only with a TARGET */
	struct view_options view;
	bool wants_json;
	const char *result_path;
	size_t most_rows;

	struct supervisor supervisor;
	bool is_supervising;
	struct out_file result;
	struct screen screen;
	int status; /* of a run that ends with no error, or with wrong usage */
};

struct subcommand {
	const char *name;
	const char *summary;
	struct error *(*run)(struct invocation *invocation);
};

/* An error that makes the exit status 2. */
#define usage_error(invocation, ...) ((invocation)->status = STATUS_USAGE, error_new(__VA_ARGS__))

static inline bool has_target(const struct invocation *invocation)
{
	return invocation->record.target.kind != TARGET_NONE;
}

/* Prints "wallpath: MESSAGE", and the hint under it. */
void print_error(const struct error *err);

/* Makes `screen` the place for the result. Call it before anything slow, so that it fails early. */
struct error *open_result(struct invocation *invocation, const char *recording_path);

/* Opens the file of --html, which is written beside the result. */
struct error *open_page(struct invocation *invocation, const char *path, const char *recording_path,
			struct out_file *page);

/* Records the TARGET. `outcome->fd` is the caller's, even after a failure. */
struct error *record_target(struct invocation *invocation, struct record_outcome *outcome);

/* The FILE that the operands from `first` on name, or the default one. */
struct error *recording_operand(struct invocation *invocation, size_t first, const char **path);

/* Opens the result, and then records the TARGET or reads the FILE of the operands from `first` on.
 */
struct error *obtain_model(struct invocation *invocation, size_t first, struct model **model);

/* Prints {schema, rows, quality}, or the table and the quality in words. `model` may be NULL. */
struct error *print_rows(struct invocation *invocation, const struct model *model,
			 struct table **rows);
