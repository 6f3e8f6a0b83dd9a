#include "analysis/counter_tables.h"
#include "base/units.h"
#include "cli/flags.h"
#include "cli/stat_events.h"
#include "collect/counters/counting.h"
#include "export/json.h"
#include "export/text_table.h"
#include "model/perf_stat/import.h"
#include "target/proc.h"

#include <poll.h>

enum {
	KEY_CHECK = OWN_FLAG,
	KEY_LIST,
	KEY_IMPORT
};

enum {
	SHORTEST_INTERVAL_NS = NS_PER_MS,
	LIVENESS_INTERVAL_NS = 20 * NS_PER_MS
};

struct options {
	char *events; /* every -e, joined */
	uint64_t interval_ns;
	int mode; /* the key of --check, --list or --import; 0 to count */
	const char *import_path;
};

static const struct argp_option flags[] = {
	{ "event", 'e', "EVENTS", 0, "events as perf names them, with commas; may be repeated", 1 },
	{ "interval", 'I', "INTERVAL", 0, "give a series, such as every 100ms" },
	{ "check", KEY_CHECK, NULL, 0, "say whether each event can be counted here" },
	{ "list", KEY_LIST, NULL, 0, "show this machine's events, or those that hold WORD" },
	{ "import", KEY_IMPORT, "FILE", 0, "read what `perf stat` wrote; - is standard input" },
	{ 0 },
};

static struct error *take(void *context, int key, const char *value)
{
	struct options *options = context;

	if (key == 'e')
		return append_to_list(&options->events, value);
	if (key == 'I') {
		if (*value && !value[strspn(value, "0123456789")])
			return error_hint(
				error_new(
					"give a unit: perf would take milliseconds, and wallpath seconds"),
				"try: -I %sms", value);
		TRY(parse_duration(value, &options->interval_ns));
		return options->interval_ns < SHORTEST_INTERVAL_NS ?
			       error_new("it must be at least 1ms") :
			       NULL;
	}
	if (options->mode)
		return error_new("give only one of --check, --list and --import");
	options->mode = key;
	options->import_path = value;
	return NULL;
}

static const struct syntax syntax = {
	.usage =
		"[-e EVENTS] [-I INTERVAL] TARGET\n--check -e EVENTS\n--list [WORD]\n--import FILE",
	.about =
		"Counts perf events, with a row for each target and event. It needs no BPF."
		"\vWith a COMMAND the result goes to standard error, and the exit status is the command's.",
	.groups = FLAGS_TARGET | FLAGS_RESULT,
	.flags = flags,
	.take = take,
};

static struct error *print_json(struct invocation *invocation, const struct readings *readings,
				const struct readings *sums)
{
	static const struct column columns[] = { { "schema" }, { "rows" },   { "quality" },
						 { "totals" }, { "ratios" }, { "notes" } };
	AUTO(table) *rows = NULL;
	AUTO(table) *ratios = NULL;
	AUTO(table) *totals = NULL;
	AUTO(table) *notes = NULL;
	AUTO(table) *result = NULL;

	TRY(counter_rows(readings, &rows));
	TRY(counter_rows(sums, &totals));
	TRY(counter_ratios(readings, &ratios));
	TRY(counter_notes(readings, &notes));
	TRY(TABLE_NEW(columns, &result));
	TRY(TABLE_ADD(result, CELL(NUMBER, JSON_SCHEMA), TABLE_CELL(&rows), NULL_CELL,
		      TABLE_CELL(&totals), TABLE_CELL(&ratios), TABLE_CELL(&notes)));
	json_write_record(invocation->screen.out, NULL, result);
	return NULL;
}

static struct error *print_values(const struct screen *screen, const struct readings *readings)
{
	AUTO(table) *rows = NULL;
	AUTO(table) *ratios = NULL;

	TRY(counter_digest(readings, &rows));
	TRY(counter_ratios(readings, &ratios));
	TRY(text_write_table(screen, NULL, rows, SIZE_MAX));
	if (!table_rows(ratios))
		return NULL;
	putc('\n', screen->out);
	ratios->title = NULL;
	return text_write_table(screen, NULL, ratios, SIZE_MAX);
}

/* Events in a row that share a note share a sentence. */
static struct error *print_notes(const struct screen *screen, const struct readings *readings)
{
	AUTO(table) *notes = NULL;
	AUTO_FREE char *events = NULL;

	TRY(counter_notes(readings, &notes));
	if (table_rows(notes))
		putc('\n', screen->out);
	for (size_t i = 0; i < table_rows(notes); i++) {
		const struct cell *row = table_row(notes, i);

		TRY(append_to_list(&events, row[0].kind == CELL_TEXT ? row[0].text : "all events"));
		if (i + 1 < table_rows(notes) && table_row(notes, i + 1)[1].text == row[1].text)
			continue;
		screen_paragraph(screen, FAINT, "%s: %s.", events, row[1].text);
		free(take_pointer(&events));
	}
	return NULL;
}

struct session {
	struct event_sink sink;
	struct invocation *invocation;
	struct counting *counting;
	struct readings readings;
	uint64_t began_ns, interval_ns;
};

static void session_close(struct session *session)
{
	if (session->counting)
		counting_free(session->counting);
	readings_free(&session->readings);
}

static struct error *keep_reading(struct event_sink *sink, const struct event *event)
{
	struct session *session = (struct session *)sink;

	return readings_add_event(&session->readings, &event->perf_count, session->began_ns);
}

/* People see each interval as it ends, so only JSON has to keep them all. */
static struct error *end_interval(struct session *session)
{
	const struct screen *screen = &session->invocation->screen;
	bool is_text = !session->invocation->wants_json;
	uint64_t now_ns = monotonic_ns();

	if (is_text && session->readings.list.count) {
		session->readings.list.count = 0;
		putc('\n', screen->out);
	}
	TRY(counting_read(session->counting, now_ns, &session->sink, now_ns));
	if (!is_text)
		return NULL;

	const struct counter_reading *first = session->readings.list.items;

	if (session->interval_ns)
		screen_paragraph(screen, STRONG, "From %.3f s to %.3f s",
				 (double)first->start_ns / 1e9,
				 (double)(first->start_ns + first->duration_ns) / 1e9);
	else
		screen_paragraph(screen, STRONG, "Counted for %s",
				 format_duration(first->duration_ns).text);
	TRY(print_values(screen, &session->readings));
	return fflush(screen->out) ? error_from_errno("cannot write the counts") : NULL;
}

static bool have_all_ended(const struct target_spec *spec)
{
	struct proc_status status;

	array_for_each(id, &spec->ids)
		if (proc_status(*id, &status) &&
		    !(status.is_zombie && (spec->kind == TARGET_THREADS || status.threads <= 1)))
			return false;
	return spec->ids.count;
}

static struct error *count_to_the_end(struct session *session)
{
	struct invocation *invocation = session->invocation;
	const struct target_spec *spec = &invocation->record.target;
	struct pollfd signals = { .fd = invocation->supervisor.signal_fd, .events = POLLIN };
	uint64_t duration_ns =
		invocation->record.duration_ns ? invocation->record.duration_ns : UINT64_MAX;
	uint64_t interval_ns = session->interval_ns,
		 due_ns = interval_ns ? interval_ns : UINT64_MAX;

	while (!supervisor_poll(&invocation->supervisor) && !have_all_ended(spec)) {
		uint64_t elapsed_ns = monotonic_ns() - session->began_ns;

		if (elapsed_ns >= duration_ns)
			break;
		if (interval_ns && elapsed_ns >= due_ns) {
			TRY(end_interval(session));
			due_ns = elapsed_ns - elapsed_ns % interval_ns + interval_ns;
			continue;
		}

		uint64_t pause_ns = MIN(MIN(due_ns, duration_ns) - elapsed_ns,
					spec->ids.count ? LIVENESS_INTERVAL_NS : NS_PER_S - 1);

		ppoll(&signals, 1, &(struct timespec){ .tv_nsec = (long)pause_ns }, NULL);
	}
	return end_interval(session);
}

static struct error *count(struct invocation *invocation, const struct options *options)
{
	CLEANUP(session_close) struct session session = { { keep_reading }, invocation };
	const struct record_options *record = &invocation->record;
	struct supervisor *supervisor = &invocation->supervisor;

	invocation->is_supervising = true;
	TRY(supervisor_start(supervisor, &record->target, record->as_root));
	TRY(counting_new(&record->target, options->events ? options->events : DEFAULT_COUNTERS,
			 &session.counting));
	TRY(counting_open(session.counting, supervisor->command.pid));
	if (!supervisor->has_command && !record->duration_ns && isatty(STDERR_FILENO))
		fputs("wallpath: counting until Ctrl-C\n", stderr);
	session.interval_ns = options->interval_ns;
	session.began_ns = monotonic_ns();
	counting_start(session.counting, session.began_ns);
	if (supervisor->has_command)
		TRY(command_release(&supervisor->command));
	TRY(count_to_the_end(&session));
	if (!supervisor->has_command)
		supervisor_close(supervisor);
	if (!invocation->wants_json)
		return print_notes(&invocation->screen, &session.readings);

	CLEANUP(readings_free) struct readings totals = { 0 };

	if (session.interval_ns)
		TRY(readings_sum(&session.readings, &totals));
	return print_json(invocation, &session.readings, &totals);
}

static struct error *import(struct invocation *invocation, const char *path)
{
	CLEANUP(readings_free) struct readings readings = { 0 };
	CLEANUP(readings_free) struct readings totals = { 0 };
	bool is_input = strcmp(path, "-") == 0;
	AUTO_FCLOSE FILE *file = is_input ? NULL : fopen(path, "re");

	if (!is_input && !file)
		return error_from_errno("cannot open %s", path);

	struct error *err = perf_stat_read(is_input ? stdin : file, &readings, &totals);

	if (err)
		return error_wrap(err, "%s", is_input ? "standard input" : path);
	if (invocation->wants_json)
		return print_json(invocation, &readings, &totals);
	TRY(print_values(&invocation->screen, &readings));
	if (!totals.list.count)
		return NULL;
	putc('\n', invocation->screen.out);
	screen_paragraph(&invocation->screen, STRONG, "In all");
	return print_values(&invocation->screen, &totals);
}

static struct error *check_usage(struct invocation *invocation, const struct options *options)
{
	size_t operands = options->mode == KEY_LIST;

	if (invocation->operands.count > operands)
		return error_hint(
			usage_error(invocation, "unexpected argument '%s'",
				    invocation->operands.items[operands]),
			"events go after -e and a command after --, as in: wallpath stat -e cycles -- make");
	if (!options->mode && !has_target(invocation))
		return error_hint(
			usage_error(
				invocation,
				"say what to count: -- COMMAND, -p PID, -t TID, --cgroup PATH or --all"),
			"try: wallpath stat -- make");
	if (options->mode &&
	    (has_target(invocation) || invocation->recording_flag || options->interval_ns))
		return usage_error(
			invocation,
			"--check, --list and --import count nothing, so they take no TARGET, -d or -I");
	if (options->mode == KEY_CHECK && !options->events)
		return usage_error(invocation, "--check needs events: add -e EVENTS");
	if (options->mode && options->mode != KEY_CHECK && options->events)
		return usage_error(invocation, "--list and --import take no -e");
	return NULL;
}

static void options_free(struct options *options)
{
	free(options->events);
}

static struct error *run(struct invocation *invocation)
{
	CLEANUP(options_free) struct options options = { 0 };

	invocation->most_rows = SIZE_MAX;
	TRY(parse_arguments(invocation, &syntax, &options));
	TRY(check_usage(invocation, &options));
	TRY(open_result(invocation, options.import_path));
	switch (options.mode) {
	case KEY_CHECK:
		return stat_check(invocation, options.events);
	case KEY_LIST:
		return stat_list(invocation,
				 invocation->operands.count ? invocation->operands.items[0] : NULL);
	case KEY_IMPORT:
		return import(invocation, options.import_path);
	default:
		return count(invocation, &options);
	}
}

const struct subcommand stat_command = { "stat", "count perf events, or read perf stat's output",
					 run };
