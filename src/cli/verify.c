#include "analysis/overview.h"
#include "cli/flags.h"

static const struct syntax syntax = {
	.usage = "[FILE]",
	.about =
		"Checks that a recording is whole and undamaged. The exit status is 1 if it is not.",
	.groups = FLAGS_RESULT,
};

static struct error *run(struct invocation *invocation)
{
	AUTO(model) *model = NULL;
	AUTO(table) *checks = NULL;
	bool passed = false;

	TRY(parse_arguments(invocation, &syntax, NULL));
	TRY(obtain_model(invocation, 0, &model));
	TRY(checks_table(model, &checks, &passed));
	invocation->status = passed ? 0 : STATUS_FAILED;
	return print_rows(invocation, model, &checks);
}

const struct subcommand verify_command = { "verify", "check a recording's integrity", run };
