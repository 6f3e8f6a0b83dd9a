#include "base/text.h"
#include "base/units.h"
#include "cli/flags.h"
#include "export/event_line.h"
#include "wire/span_fields.h"

#include <errno.h>
#include <time.h>

enum {
	KEY_SPEED = OWN_FLAG,
	KEY_SPANS
};

struct options {
	double speed; /* infinite for no pauses */
	bool only_spans;
};

static const struct argp_option flags[] = {
	{ "speed", KEY_SPEED, "FACTOR", 0,
	  "so many times the recorded pace (1), such as 0.5 or 10; max for no pauses", 1 },
	{ "spans", KEY_SPANS, NULL, 0, "only spans, instants, counters and epochs" },
	{ 0 },
};

static struct error *take(void *context, int key, const char *value)
{
	struct options *options = context;
	char *end;

	if (key == KEY_SPANS) {
		options->only_spans = true;
		return NULL;
	}
	options->speed = strtod(text_equal(value, "max") ? "inf" : value, &end);
	if ((*end && !text_equal(end, "x")) || !(options->speed > 0))
		return error_new("'%s' is not a number above 0, or max", value);
	return NULL;
}

static const struct syntax syntax = {
	.usage = "[FILE]",
	.about = "Prints a recording's events again at their recorded pace, each as a line of JSON."
		 "\vThe output is the same each time, at any speed.",
	.groups = FLAGS_RESULT,
	.flags = flags,
	.take = take,
};

/* Deadlines count from the start, so that a slow reader's delays do not add up. */
static struct error *await_turn(FILE *out, uint64_t began_ns, double after_ns)
{
	uint64_t due_ns = began_ns + (uint64_t)MIN(after_ns, (double)(INT64_MAX / 2));
	struct timespec due = { (time_t)(due_ns / NS_PER_S), (long)(due_ns % NS_PER_S) };

	if (due_ns <= monotonic_ns())
		return NULL;
	if (fflush(out))
		return error_from_errno("cannot write the events");
	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL) == EINTR)
		continue;
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	CLEANUP(event_log_close) struct event_log log = { 0 };
	struct options options = { .speed = 1 };
	const struct event *event;
	const char *path;

	TRY(parse_arguments(invocation, &syntax, &options));
	TRY(recording_operand(invocation, 0, &path));
	TRY(open_result(invocation, path));
	TRY(event_log_open(&log, path));

	FILE *out = invocation->screen.out;

	for (uint64_t began_ns = monotonic_ns(); !ferror(out);) {
		TRY(event_log_next(&log, &event));
		if (!event)
			break;
		if (options.only_spans && !span_fields_of(event))
			continue;
		TRY(await_turn(out, began_ns,
			       (double)(event->time_ns - MIN(log.start_ns, event->time_ns)) /
				       options.speed));
		TRY(json_write_event(out, &log, event));
	}
	if (store_status(log.reader)->cut_short)
		fputs("wallpath: the recording was cut short, so these were only its first events\n",
		      stderr);
	return NULL;
}

const struct subcommand replay_command = { "replay",
					   "print a recording's events at their recorded pace",
					   run };
