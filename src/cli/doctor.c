#include "cli/flags.h"
#include "collect/counters/probe.h"
#include "export/screen.h"
#include "target/support.h"

static const struct syntax syntax = {
	.about =
		"Shows what works on this machine, and how to fix what does not. The exit status is 1 if wallpath cannot record.",
	.groups = FLAGS_RESULT,
};

static struct error *check_kernel_btf(void)
{
	return check_btf(NULL);
}

static struct error *discard(struct event_sink *sink, const struct event *event)
{
	return NULL;
}

/* Loads and attaches everything, for a target that never starts. */
static struct error *try_capture(uint32_t sample_hz)
{
	struct target_spec nothing = { .kind = TARGET_COMMAND };
	struct event_sink sink = { discard };
	CLEANUP(capture_close) struct capture capture = { 0 };

	TRY(capture_open(&capture, &nothing, NULL,
			 &(struct collect_options){ .sample_hz = sample_hz }, &sink));
	array_for_each(running, &capture.collectors)
		TRY(take_pointer(&running->failure));
	return NULL;
}

static struct error *check_scheduler_events(void)
{
	return try_capture(0);
}

static struct error *check_sampling(void)
{
	return try_capture(1);
}

static const struct check {
	const char *name;
	const char *success;
	bool is_required;
	bool needs_the_earlier; /* it would only repeat the failure of a required check */
	struct error *(*run)(void);
} checks[] = {
	{ "kernel", "Linux 6.1 or later", true, false, check_kernel_release },
	{ "BTF", "the kernel describes its types", true, false, check_kernel_btf },
	{ "privileges", "root, or CAP_BPF with CAP_PERFMON", true, false, check_privileges },
	{ "scheduler events", "the BPF programs load and attach", true, true,
	  check_scheduler_events },
	{ "CPU samples", "a sampling clock runs on every CPU", false, true, check_sampling },
	{ "counters", "perf events can be counted, in the kernel too", false, false,
	  check_software_counters },
	{ "hardware counters", "the CPU counts instructions", false, false,
	  check_hardware_counters },
	{ "binaries", "deleted and containerised ones can be opened", false, false,
	  check_map_files },
};

static struct error *add_outcome(struct table *rows, const struct check *check,
				 const struct error *problem)
{
	const char *detail = strings_add(&rows->texts, problem ? problem->message : check->success);
	const char *fix =
		problem && problem->hint ? strings_add(&rows->texts, problem->hint) : NULL;

	return TABLE_ADD(rows, text_cell(check->name), CELL(BOOL, !problem),
			 CELL(BOOL, check->is_required), text_cell(detail), text_cell(fix));
}

static void print_text(const struct screen *screen, const struct table *rows, bool can_record)
{
	for (size_t i = 0; i < table_rows(rows); i++) {
		const struct cell *row = table_row(rows, i);
		const char *verdict = row[1].kind == CELL_NULL ? "-" :
				      row[1].number	       ? "ok" :
								 "FAIL";

		screen_say(screen, row[1].number ? PLAIN : STRONG, "  %-4s  %-17s ", verdict,
			   row[0].text);
		screen_say(screen, PLAIN, "%s",
			   row[3].kind == CELL_TEXT ? row[3].text : "not tried");
		putc('\n', screen->out);
		if (row[4].kind == CELL_TEXT) {
			screen_say(screen, PLAIN, "%26s%s", "", row[4].text);
			putc('\n', screen->out);
		}
	}
	putc('\n', screen->out);
	screen_paragraph(screen, STRONG,
			 can_record ? "wallpath can record here." :
				      "wallpath cannot record here, but it can read recordings.");
}

static struct error *run(struct invocation *invocation)
{
	static const struct column columns[] = {
		{ "check" }, { "ok" }, { "required" }, { "detail" }, { "fix" }
	};
	AUTO(table) *rows = NULL;

	TRY(parse_arguments(invocation, &syntax, NULL));
	if (invocation->operands.count)
		return usage_error(invocation, "unexpected argument '%s'",
				   invocation->operands.items[0]);
	TRY(open_result(invocation, NULL));
	TRY(TABLE_NEW(columns, &rows));
	for (const struct check *check = checks; check < checks + COUNT_OF(checks); check++) {
		if (invocation->status && check->needs_the_earlier) {
			TRY(TABLE_ADD(rows, text_cell(check->name), NULL_CELL,
				      CELL(BOOL, check->is_required), NULL_CELL, NULL_CELL));
			continue;
		}

		struct error *problem = check->run();
		struct error *err = add_outcome(rows, check, problem);

		if (failed(problem) && check->is_required)
			invocation->status = STATUS_FAILED;
		TRY(err);
	}
	if (invocation->wants_json)
		return print_rows(invocation, NULL, &rows);
	print_text(&invocation->screen, rows, !invocation->status);
	return NULL;
}

const struct subcommand doctor_command = { "doctor", "show what works on this machine", run };
