#include "analysis/overview.h"

#include "analysis/subject.h"
#include "base/units.h"

struct error *quality_record(const struct model *model, struct table **out)
{
	static const struct column columns[] = {
		{ "events", "events" },
		{ "events_lost", "events lost" },
		{ "stacks", "user stacks" },
		{ "stacks_complete", "complete" },
		{ "stacks_inferred", "inferred" },
		{ "cut_short", "cut short" },
		{ "stacks_lost", "stacks lost" },
		{ "long_waits_without_stack", "long waits with no stack" },
		{ "kernel_gaps", "switches the kernel left out" },
		{ "damage", "damage" },
	};
	const struct quality *quality = &model->quality;

	TRY(TABLE_NEW(columns, out));
	return TABLE_ADD(*out, CELL(COUNT, quality->events), CELL(COUNT, quality->events_lost),
			 CELL(COUNT, quality->stacks), CELL(COUNT, quality->stacks_complete),
			 CELL(COUNT, quality->stacks_inferred), CELL(BOOL, quality->cut_short),
			 CELL(COUNT, quality->losses[LOSS_STACKS]),
			 CELL(COUNT, quality->long_waits_without_stack),
			 CELL(COUNT, quality->kernel_gaps), text_cell(quality->damage));
}

struct error *recording_record(const struct model *model, struct table **out)
{
	static const struct column columns[] = {
		{ "target", "target" },
		{ "duration_ns", "duration" },
		{ "ended_by", "ended by" },
		{ "realtime_ns", NULL },
		{ "sample_period_ns", "sampled every" },
		{ "switches", "switches" },
		{ "size_bytes", "size" },
		{ "format_version", "format version" },
		{ "recorder_version", "recorded by" },
		{ "warning", "warning" },
	};
	static const char *const reasons[] = {
		[STOP_TARGET_ENDED] = "exit",
		[STOP_DURATION] = "duration",
		[STOP_SIGNAL] = "signal",
	};

	TRY(TABLE_NEW(columns, out));
	return TABLE_ADD(
		*out, text_cell(model->description),
		CELL(NS, model->end_ns - MIN(recording_origin_ns(model), model->end_ns)),
		text_cell(reasons[model->stop_reason]), CELL_IF_KNOWN(NUMBER, model->realtime_ns),
		CELL_IF_KNOWN(NS, model->sample_period_ns), CELL(COUNT, model->quality.switches),
		CELL(BYTES, model->size_bytes), CELL(NUMBER, model->format_version),
		text_cell(model_property(model, "recorder.version")),
		text_cell(model_property(model, "warning")));
}

struct thread_times {
	uint32_t thread;
	uint64_t cpu_ns, runqueue_ns, blocked_ns;
};

static int most_cpu_first(const void *left, const void *right)
{
	const struct thread_times *a = left, *b = right;

	return a->cpu_ns != b->cpu_ns ? COMPARE(b->cpu_ns, a->cpu_ns) :
					COMPARE(a->thread, b->thread);
}

static struct thread_times times_of(const struct model *model, const struct thread *thread)
{
	struct thread_times times = { thread_number(model, thread),
				      thread->last_ns - thread->first_ns };

	array_for_each(wait, &thread->waits) {
		times.cpu_ns -= MIN(times.cpu_ns, wait->ran_ns - wait->left_ns);
		times.runqueue_ns += wait->ran_ns - wait->woken_ns;
		if (state_is_blocked(departure_of(model, wait)->state))
			times.blocked_ns += wait->woken_ns - wait->left_ns;
	}
	return times;
}

static struct cell time_cell(const struct model *model, uint64_t ns)
{
	return model->target == TARGET_LIBRARY ? NULL_CELL : CELL(NS, ns);
}

struct error *threads_table(const struct model *model, struct table **out)
{
	static const struct column columns[] = {
		{ "cpu_ns", "on CPU" },
		{ "runqueue_ns", "run queue" },
		{ "blocked_ns", "blocked" },
		{ "thread", "thread" },
	};
	AUTO_ARRAY ARRAY(struct thread_times) all = { 0 };

	array_for_each(thread, &model->threads)
		if (thread->origin != ORIGIN_OUTSIDE)
			TRY_ALLOC(array_push(&all, times_of(model, thread)));
	array_sort(&all, most_cpu_first);
	TRY(TABLE_NEW(columns, out));
	array_for_each(times, &all)
		TRY(TABLE_ADD(*out, time_cell(model, times->cpu_ns),
			      time_cell(model, times->runqueue_ns),
			      time_cell(model, times->blocked_ns), CELL(THREAD, times->thread)));
	return NULL;
}

struct error *checks_table(const struct model *model, struct table **out, bool *passed)
{
	static const struct column columns[] = { { "check", "check" },
						 { "ok", "ok" },
						 { "detail", "detail" } };
	const struct quality *quality = &model->quality;
	/* A lost definition leaves references to it, and the loss is reported already. */
	bool is_defined = !model->definitions.undefined || quality->events_lost;

	*passed = !quality->cut_short && is_defined;
	TRY(TABLE_NEW(columns, out));

	const char *chunks =
		strings_format(&(*out)->texts, "%s chunks", format_count(model->chunks).text);
	const char *undefined = strings_format(&(*out)->texts, "%s references to nothing",
					       format_count(model->definitions.undefined).text);

	TRY_ALLOC(chunks && undefined);
	TRY(TABLE_ADD(*out, text_cell("checksums"), CELL(BOOL, !quality->damage),
		      text_cell(quality->damage ? quality->damage : chunks)));
	TRY(TABLE_ADD(
		*out, text_cell("ending"), CELL(BOOL, !quality->cut_short),
		text_cell(quality->cut_short ?
				  "the recording was cut short; what came before can be read" :
				  "the recorder closed the file")));
	return TABLE_ADD(
		*out, text_cell("definitions"), CELL(BOOL, is_defined),
		text_cell(model->definitions.undefined ? undefined : "each comes before its use"));
}
