/*
 * Splits time on a CPU over the stacks that were sampled in it. A long run is split among its own
 * samples. Most short runs hold none, so they are pooled and share the samples of their pool.
 */
#pragma once
#include "model/model.h"

/* Whose time it is. Runs pool only with those of the same owner. */
struct cpu_owner {
	uint32_t thread;
	uint32_t tag; /* the caller's own */
};

struct cpu_time {
	const struct model *model;
	/* `stack` is 0 for time that no sample stands for. */
	struct error *(*charge)(void *context, struct cpu_owner owner, uint32_t stack, uint64_t ns);
	void *context;
	struct set pools, shares;
};

void cpu_time_init(struct cpu_time *time);

struct error *cpu_time_add_run(struct cpu_time *time, struct cpu_owner owner, uint64_t from_ns,
			       uint64_t to_ns);

/* Charges the pools. All charges then add up to the runs exactly. */
struct error *cpu_time_finish(struct cpu_time *time);

void cpu_time_free(struct cpu_time *time);
