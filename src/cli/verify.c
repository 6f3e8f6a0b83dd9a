#include "analysis/overview.h"
#include "analysis/span_checks.h"
#include "cli/flags.h"

static const struct argp_option flags[] = {
	{ "same-as", OWN_FLAG, "OTHER", 0,
	  "also check that OTHER holds the same span events, times apart", 1 },
	{ 0 },
};

static struct error *take(void *other, int key, const char *value)
{
	*(const char **)other = value;
	return *value ? NULL : error_new("the path is empty");
}

static const struct syntax syntax = {
	.usage = "[FILE]",
	.about =
		"Checks that a recording is whole and undamaged, and that its spans are in order. The exit status is 1 if it is not.",
	.groups = FLAGS_RESULT,
	.flags = flags,
	.take = take,
};

static struct error *run(struct invocation *invocation)
{
	AUTO(model) *model = NULL;
	AUTO(table) *checks = NULL;
	const char *path, *other = NULL;
	bool passed = false;

	TRY(parse_arguments(invocation, &syntax, &other));
	TRY(obtain_model(invocation, 0, &model));
	TRY(checks_table(model, &checks, &passed));
	TRY(check_spans(model, checks, &passed));
	if (other) {
		TRY(recording_operand(invocation, 0, &path));
		TRY(check_sameness(path, other, checks, &passed));
	}
	invocation->status = passed ? 0 : STATUS_FAILED;
	return print_rows(invocation, model, &checks);
}

const struct subcommand verify_command = { "verify", "check a recording's integrity", run };
