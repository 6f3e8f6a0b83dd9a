/* What every thread was doing at each moment, and how many were on a CPU or waiting for one. */
#include "analysis/states.h"
#include "analysis/views.h"

enum {
	LOAD_STEPS = 2000,
	LOAD_STEP_MIN_NS = 100000
};

/* The threads in one state, as a mean over each step of time. */
struct load {
	const char *state;
	uint64_t from_ns, to_ns, step_ns;
	uint64_t ns[LOAD_STEPS];
};

static struct error *add_to_load(void *context, const struct slice *slice)
{
	struct load *load = context;
	uint64_t to_ns = MIN(slice->to_ns, load->to_ns);

	if (slice->kind != load->state)
		return NULL;
	for (uint64_t at_ns = MAX(slice->from_ns, load->from_ns); at_ns < to_ns;) {
		size_t step = (at_ns - load->from_ns) / load->step_ns;
		uint64_t until_ns = MIN(to_ns, load->from_ns + (step + 1) * load->step_ns);

		load->ns[step] += until_ns - at_ns;
		at_ns = until_ns;
	}
	return NULL;
}

static struct error *emit_load(const struct model *model, const struct filter *filter,
			       const char *state, const char *name, const struct track_sink *sink)
{
	struct load load = { state, model->start_ns, MAX(model->start_ns, model->end_ns) };
	size_t step = 0;

	load.step_ns = MAX((load.to_ns - load.from_ns) / LOAD_STEPS + 1, LOAD_STEP_MIN_NS);
	array_for_each(thread, &model->threads)
		if (filter_takes_thread(filter, thread))
			TRY(thread_states(
				model, thread_number(model, thread),
				&(struct track_sink){ .slice = add_to_load, .context = &load }));
	TRY(emit_track(sink, (struct track){ name, .is_counter = true }));
	for (uint64_t at_ns = load.from_ns; at_ns < load.to_ns; at_ns += load.step_ns) {
		uint64_t width_ns = MIN(load.step_ns, load.to_ns - at_ns);

		TRY(emit_value(sink, (struct counter_value){ at_ns, (double)load.ns[step++] /
									    (double)width_ns }));
	}
	return emit_value(sink, (struct counter_value){ load.to_ns, 0 });
}

static struct error *states_tracks(const struct model *model, const struct view_options *options,
				   const struct track_sink *sink)
{
	array_for_each(thread, &model->threads) {
		uint32_t number = thread_number(model, thread);

		if (!filter_takes_thread(&options->filter, thread) || !(sink->slice || sink->arrow))
			continue;
		TRY(emit_track(sink, (struct track){ "state", number }));
		TRY(thread_states(model, number, sink));
	}
	/* With no kernel events the load is unknown, and not 0. */
	if (!sink->value || model->target == TARGET_LIBRARY)
		return NULL;
	TRY(emit_load(model, &options->filter, state_running, "threads on a CPU", sink));
	return emit_load(model, &options->filter, state_runnable, "threads waiting for a CPU",
			 sink);
}

struct state_times {
	uint32_t thread;
	uint64_t running_ns, runnable_ns, blocked_ns, unknown_ns;
};

static struct error *add_to_times(void *context, const struct slice *slice)
{
	struct state_times *times = context;
	uint64_t *sum = slice->kind == state_running  ? &times->running_ns :
			slice->kind == state_runnable ? &times->runnable_ns :
			slice->kind == state_blocked  ? &times->blocked_ns :
							&times->unknown_ns;

	*sum += slice->to_ns - slice->from_ns;
	return NULL;
}

static int busier_first(const void *left, const void *right)
{
	const struct state_times *a = left, *b = right;

	return a->running_ns != b->running_ns ? COMPARE(b->running_ns, a->running_ns) :
						COMPARE(a->thread, b->thread);
}

static struct error *states_table(const struct model *model, const struct view_options *options,
				  struct table **out)
{
	static const struct column columns[] = {
		{ "running_ns", "on CPU" },  { "runnable_ns", "run queue" },
		{ "blocked_ns", "blocked" }, { "unknown_ns", "unknown" },
		{ "thread", "thread" },
	};
	AUTO_ARRAY ARRAY(struct state_times) rows = { 0 };

	array_for_each(thread, &model->threads) {
		struct state_times times = { thread_number(model, thread) };

		if (!filter_takes_thread(&options->filter, thread))
			continue;
		TRY(thread_states(
			model, times.thread,
			&(struct track_sink){ .slice = add_to_times, .context = &times }));
		TRY_ALLOC(array_push(&rows, times));
	}
	array_sort(&rows, busier_first);
	TRY(TABLE_NEW(columns, out));
	array_for_each(row, &rows)
		TRY(TABLE_ADD(*out, CELL(NS, row->running_ns), CELL(NS, row->runnable_ns),
			      CELL(NS, row->blocked_ns), CELL(NS, row->unknown_ns),
			      CELL(THREAD, row->thread)));
	return NULL;
}

const struct view states_view = {
	.name = "states",
	.summary = "each thread's time on a CPU, waiting for one, and blocked",
	.table = states_table,
	.tracks = states_tracks,
};
