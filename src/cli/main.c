/* Finds the command, runs it, and turns its outcome into the exit status. */
#include "base/text.h"
#include "cli/flags.h"

#include <fcntl.h>

extern const struct subcommand why_command, record_command, report_command, export_command,
	sql_command, diff_command, info_command, verify_command, replay_command, stat_command,
	doctor_command;

static const struct subcommand *const subcommands[] = {
	&why_command,	 &record_command, &report_command, &export_command,
	&sql_command,	 &diff_command,	  &info_command,   &verify_command,
	&replay_command, &stat_command,	  &doctor_command, NULL,
};

const char *argp_program_version = "wallpath " WALLPATH_VERSION;

enum {
	DEFAULT_SAMPLE_HZ = 499,
	DEFAULT_ROWS = 20,
	QUIET_WAIT_MS = 500
};

static void print_help(FILE *out)
{
	fputs("Usage: wallpath COMMAND [OPTION...] [FILE | TARGET]\n"
	      "Answers \"why was this slow?\" by following a program's waits to their cause.\n\n"
	      "  sudo wallpath why -- make -j8\n"
	      "  sudo wallpath why -p PID -d 10s\n\n"
	      "Commands:\n",
	      out);
	for (const struct subcommand *const *command = subcommands; *command; command++)
		fprintf(out, "  %-8s %s\n", (*command)->name, (*command)->summary);
	fputs("\nTARGET is -- COMMAND..., -p PID[,PID...], -t TID, --cgroup PATH or --all.\n"
	      "FILE defaults to " DEFAULT_RECORDING
	      ". `wallpath COMMAND --help` lists a command's flags.\n",
	      out);
}

/* A file that took one of these numbers would get messages written into it. */
static void fill_standard_descriptors(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR | O_CLOEXEC) < 0)
			return;
}

static struct error *split_off_command(struct invocation *invocation)
{
	for (int i = 1; i < invocation->argc; i++) {
		if (!text_equal(invocation->argv[i], "--"))
			continue;
		if (i + 1 == invocation->argc)
			return error_hint(usage_error(invocation, "no command follows --"),
					  "try: wallpath why -- make");
		invocation->argv[i] = NULL;
		invocation->argc = i;
		invocation->record.target =
			(struct target_spec){ TARGET_COMMAND, &invocation->argv[i + 1] };
	}
	return NULL;
}

/* Flags may come before the command's name. 0 if there is no name. */
static int find_subcommand(const struct invocation *invocation)
{
	if (invocation->argc > 1 && invocation->argv[1][0] != '-')
		return 1;
	for (int i = 2; i < invocation->argc; i++)
		for (const struct subcommand *const *command = subcommands; *command; command++)
			if (text_equal(invocation->argv[i], (*command)->name))
				return i;
	return 0;
}

static struct error *run_without_subcommand(struct invocation *invocation)
{
	const char *first = invocation->argc > 1 ? invocation->argv[1] : "";

	if (text_equal(first, "--version") || text_equal(first, "-V")) {
		puts(argp_program_version);
	} else if (text_equal(first, "--help") || text_equal(first, "-h") ||
		   text_equal(first, "-?")) {
		print_help(stdout);
	} else if (invocation->argc > 1 || has_target(invocation)) {
		return error_hint(usage_error(invocation, "name a command, such as `why`"),
				  "`wallpath --help` lists them");
	} else {
		print_help(stderr);
		invocation->status = STATUS_USAGE;
	}
	return NULL;
}

static struct error *run(struct invocation *invocation, char *title, size_t title_size)
{
	const struct subcommand *subcommand;

	TRY(split_off_command(invocation));
	if (invocation->argc > 1 && text_equal(invocation->argv[1], "help"))
		invocation->argv[1] = (char *)"--help";

	int index = find_subcommand(invocation);

	if (!index)
		return run_without_subcommand(invocation);

	struct error *err = choose_by_name("command", invocation->argv[index], subcommands,
					   (const void **)&subcommand);

	if (err) {
		invocation->status = STATUS_USAGE;
		return err;
	}
	memmove(invocation->argv + index, invocation->argv + index + 1,
		(size_t)(invocation->argc - index) * sizeof(char *));
	invocation->argc--;
	snprintf(title, title_size, "wallpath %s", subcommand->name);
	invocation->argv[0] = title;
	TRY(subcommand->run(invocation));
	return out_file_commit(&invocation->result);
}

/* The command is never harmed: if the recording ended first, wallpath waits for it. */
static int await_command(struct invocation *invocation, bool has_failed)
{
	struct supervisor *supervisor = &invocation->supervisor;

	if (!invocation->is_supervising)
		return STATUS_WALLPATH_FAILED;

	bool has_run = supervisor->command.is_released;

	if (has_run && !supervisor_await(supervisor, QUIET_WAIT_MS)) {
		if (isatty(STDERR_FILENO))
			fputs("wallpath: the recording has ended; waiting for the command, which Ctrl-C stops\n",
			      stderr);
		supervisor_await(supervisor, -1);
	}
	supervisor_close(supervisor);
	return has_failed && has_run ? STATUS_WALLPATH_FAILED : supervisor->command.status;
}

int main(int argc, char **argv)
{
	struct invocation invocation = {
		.argc = argc,
		.argv = argv,
		.record = { .collect.sample_hz = DEFAULT_SAMPLE_HZ,
			    .output_path = DEFAULT_RECORDING },
		.most_rows = DEFAULT_ROWS,
	};
	char title[32];

	fill_standard_descriptors();

	struct error *err = run(&invocation, title, sizeof(title));
	int status = err && !invocation.status ? STATUS_FAILED : invocation.status;

	out_file_close(&invocation.result);
	if (err)
		print_error(err);
	if (invocation.record.target.command)
		status = await_command(&invocation, err);
	error_free(err);
	target_spec_free(&invocation.record.target);
	free(invocation.record.collect.counters);
	array_free(&invocation.operands);
	return status;
}
