/* A series of perf counts in a recording. */
#include "base/units.h"
#include "collect/collector.h"
#include "collect/counters/counting.h"

enum {
	READ_INTERVAL_NS = 100 * NS_PER_MS
};

struct series {
	struct target *target;
	struct counting *counting;
	uint64_t began_ns, due_ns;
};

static struct error *counters_open(struct target *target, const struct collect_options *options,
				   void **state)
{
	struct series *series = *state = calloc(1, sizeof(*series));

	TRY_ALLOC(series);
	series->target = target;
	return counting_new(target->spec, options->counters ? options->counters : DEFAULT_COUNTERS,
			    &series->counting);
}

static struct error *counters_begin(void *state, pid_t command_pid)
{
	struct series *series = state;

	TRY(counting_open(series->counting, command_pid));
	series->began_ns = target_now_ns(series->target);
	series->due_ns = series->began_ns + READ_INTERVAL_NS;
	counting_start(series->counting, series->began_ns);
	return NULL;
}

/* The rings still hold records from before now, so the events take the time of the last one out. */
static struct error *counters_read(void *state)
{
	struct series *series = state;
	struct target *target = series->target;

	return counting_read(series->counting, target_now_ns(target), target->sink,
			     MAX(target->latest_ns, series->began_ns));
}

static struct error *counters_poll(void *state, uint64_t now_ns)
{
	struct series *series = state;

	if (now_ns < series->due_ns)
		return NULL;
	series->due_ns = now_ns + READ_INTERVAL_NS - (now_ns - series->due_ns) % READ_INTERVAL_NS;
	return counters_read(series);
}

static struct error *counters_finish(void *state)
{
	((struct series *)state)->due_ns = UINT64_MAX;
	return counters_read(state);
}

static void counters_close(void *state)
{
	struct series *series = state;

	if (series->counting)
		counting_free(series->counting);
	free(series);
}

const struct collector counters_collector = {
	.name = "counters",
	.is_on_request = true,
	.open = counters_open,
	.begin = counters_begin,
	.poll = counters_poll,
	.finish = counters_finish,
	.close = counters_close,
};
