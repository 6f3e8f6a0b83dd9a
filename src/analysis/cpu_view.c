/* Where every thread spent its time on a CPU, on the critical path or not. */
#include "analysis/cpu_time.h"
#include "analysis/views.h"

struct account {
	struct profile *profile;
	const struct filter *filter;
};

static struct error *charge(void *context, struct cpu_owner owner, uint32_t stack, uint64_t ns)
{
	struct account *account = context;

	return profile_add(account->profile,
			   (struct profile_entry){ NULL, owner.thread,
						   filter_stack(account->filter, stack), ns });
}

static struct error *add_runs(struct cpu_time *time, const struct thread *thread)
{
	struct cpu_owner owner = { thread_number(time->model, thread) };
	uint64_t since_ns = thread->first_ns;

	array_for_each(wait, &thread->waits) {
		TRY(cpu_time_add_run(time, owner, since_ns, wait->left_ns));
		since_ns = wait->ran_ns;
	}
	return cpu_time_add_run(time, owner, since_ns, MAX(since_ns, thread->last_ns));
}

static struct error *cpu_profile(const struct model *model, const struct view_options *options,
				 struct profile *profile)
{
	CLEANUP(cpu_time_free)
	struct cpu_time time = { model, charge, &(struct account){ profile, &options->filter } };

	cpu_time_init(&time);
	array_for_each(thread, &model->threads)
		if (filter_takes_thread(&options->filter, thread))
			TRY(add_runs(&time, thread));
	TRY(cpu_time_finish(&time));
	profile_sort(profile);
	return NULL;
}

static struct error *cpu_table(const struct model *model, const struct view_options *options,
			       struct table **out)
{
	static const struct column columns[] = { { "ns", "time" },
						 { "thread", "thread" },
						 { "stack", "stack" } };
	CLEANUP(profile_free) struct profile profile = EMPTY_PROFILE;

	TRY(cpu_profile(model, options, &profile));
	TRY(TABLE_NEW(columns, out));
	for (size_t i = 0; i < profile.entries.count; i++) {
		const struct profile_entry *entry = profile_entry(&profile, i);

		TRY(TABLE_ADD(*out, CELL(NS, entry->ns), CELL(THREAD, entry->thread),
			      CELL(STACK, entry->stack)));
	}
	return NULL;
}

struct function_time {
	const char *program, *function, *caller;
	uint64_t ns;
};

static int larger_first(const void *left, const void *right)
{
	return COMPARE(((const struct function_time *)right)->ns,
		       ((const struct function_time *)left)->ns);
}

static struct error *sum_by_function(const struct model *model, const struct profile *profile,
				     struct set *sums)
{
	for (size_t i = 0; i < profile->entries.count; i++) {
		const struct profile_entry *entry = profile_entry(profile, i);
		const struct frame *frames[TELLING_FRAMES];

		stack_telling_frames(&model->stacks, entry->stack, frames);

		struct function_time *sum = set_put(
			sums, &(struct function_time){ model_thread(model, entry->thread)->program,
						       frame_function(frames[0]),
						       frame_function(frames[1]) });

		TRY_ALLOC(sum);
		sum->ns += entry->ns;
	}
	set_sort(sums, larger_first);
	return NULL;
}

static struct error *cpu_digest(const struct model *model, const struct view_options *options,
				struct table **out)
{
	static const struct column columns[] = {
		{ "ns", "time" },	    { "share", "share" },	 { "program", "program" },
		{ "function", "function" }, { "caller", "called from" },
	};
	CLEANUP(profile_free) struct profile profile = EMPTY_PROFILE;
	CLEANUP(set_free) struct set sums = SET_KEYED(struct function_time, ns);
	uint64_t total_ns = 0;

	TRY(cpu_profile(model, options, &profile));
	TRY(sum_by_function(model, &profile, &sums));
	TRY(TABLE_NEW(columns, out));
	for (size_t i = 0; i < profile.entries.count; i++)
		total_ns += profile_entry(&profile, i)->ns;
	for (uint32_t number = 1; number <= sums.count; number++) {
		const struct function_time *sum = set_item(&sums, number);

		TRY(TABLE_ADD(*out, CELL(NS, sum->ns), share_cell(sum->ns, total_ns),
			      text_cell(sum->program),
			      text_cell(sum->function ? sum->function : "(not sampled)"),
			      text_cell(sum->caller)));
	}
	return NULL;
}

const struct view cpu_view = {
	.name = "cpu",
	.summary = "time on a CPU, by thread and stack",
	.table = cpu_table,
	.digest = cpu_digest,
	.profile = cpu_profile,
};
