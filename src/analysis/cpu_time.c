#include "analysis/cpu_time.h"

enum {
	LONG_RUN_PERIODS = 2,
	/* A pooled sample stands for about one period. More than this would be a guess. */
	SAMPLE_PERIODS_MAX = 4,
};

struct pool {
	struct cpu_owner owner;
	uint64_t ns, samples;
};

struct share {
	uint32_t pool, stack;
	uint64_t samples;
};

void cpu_time_init(struct cpu_time *time)
{
	time->pools = SET_KEYED(struct pool, ns);
	time->shares = SET_KEYED(struct share, samples);
}

/* Each moment goes to the nearest sample. */
static struct error *split_run(struct cpu_time *time, struct cpu_owner owner,
			       const struct sample *samples, size_t count, uint64_t from_ns,
			       uint64_t to_ns)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t until_ns =
			i + 1 < count ? samples[i].time_ns +
						(samples[i + 1].time_ns - samples[i].time_ns) / 2 :
					to_ns;

		TRY(time->charge(time->context, owner,
				 model_stack(time->model, samples[i].raw_stack),
				 until_ns - from_ns));
		from_ns = until_ns;
	}
	return NULL;
}

struct error *cpu_time_add_run(struct cpu_time *time, struct cpu_owner owner, uint64_t from_ns,
			       uint64_t to_ns)
{
	const struct thread *thread = model_thread(time->model, owner.thread);
	size_t first = array_lower_bound(&thread->samples, time_ns, from_ns), end = first;

	while (end < thread->samples.count && thread->samples.items[end].time_ns < to_ns)
		end++;
	if (to_ns - from_ns >= LONG_RUN_PERIODS * time->model->sample_period_ns) {
		if (first == end)
			return time->charge(time->context, owner, 0, to_ns - from_ns);
		return split_run(time, owner, &thread->samples.items[first], end - first, from_ns,
				 to_ns);
	}

	uint32_t number = set_add(&time->pools, &owner);

	TRY_ALLOC(number);

	struct pool *pool = set_item(&time->pools, number);

	pool->ns += to_ns - from_ns;
	pool->samples += end - first;
	for (; first < end; first++) {
		struct share *share = set_put(
			&time->shares,
			&(struct share){
				number,
				model_stack(time->model, thread->samples.items[first].raw_stack) });

		TRY_ALLOC(share);
		share->samples++;
	}
	return NULL;
}

struct error *cpu_time_finish(struct cpu_time *time)
{
	for (uint32_t number = 1; number <= time->shares.count; number++) {
		const struct share *share = set_item(&time->shares, number);
		struct pool *pool = set_item(&time->pools, share->pool);
		uint64_t ns =
			MIN((uint64_t)((__uint128_t)pool->ns * share->samples / pool->samples),
			    SAMPLE_PERIODS_MAX * time->model->sample_period_ns * share->samples);

		pool->ns -= ns;
		pool->samples -= share->samples;
		TRY(time->charge(time->context, pool->owner, share->stack, ns));
	}
	for (uint32_t number = 1; number <= time->pools.count; number++) {
		const struct pool *pool = set_item(&time->pools, number);

		if (pool->ns)
			TRY(time->charge(time->context, pool->owner, 0, pool->ns));
	}
	return NULL;
}

void cpu_time_free(struct cpu_time *time)
{
	set_free(&time->pools);
	set_free(&time->shares);
}
