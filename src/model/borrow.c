/*
 * A wait beyond the stack budget borrows from the waits of the same thread at the same instruction
 * and stack pointer. Where those differ it gets only what they all share, so it is never given a
 * caller that it may not have had.
 */
#include "model/build.h"

enum part {
	USER_PART,
	KERNEL_PART
};

struct site {
	uint64_t arg0; /* the kernel's path depends on the descriptor, and the user's does not */
	uint32_t thread, hash, syscall;
	uint16_t part, is_blocked;

	uint32_t stack;
	bool has_stack;
};

static struct site site_of(const struct departure *departure, enum part part)
{
	return (struct site){
		.arg0 = part == KERNEL_PART ? departure->arg0 : 0,
		.thread = departure->thread,
		.hash = departure->site,
		.syscall = departure->syscall,
		.part = part,
		.is_blocked = state_is_blocked(departure->state),
	};
}

static struct error *learn(struct model *model, struct set *sites,
			   const struct departure *departure, enum part part)
{
	struct site key = site_of(departure, part), *site = set_put(sites, &key);
	uint32_t stack = 0;

	TRY_ALLOC(site);
	if (part == KERNEL_PART)
		TRY(stack_push_kernel(&model->stacks, &stack, departure->stack));
	else
		stack = stack_skip(&model->stacks, departure->stack, FRAME_KERNEL);
	if (site->has_stack && part == KERNEL_PART)
		stack = stack_common_outer(&model->stacks, site->stack, stack);
	else if (site->has_stack)
		TRY(stack_common_inner(&model->stacks, site->stack, stack, &stack));
	site->stack = stack;
	site->has_stack = true;
	return NULL;
}

static uint32_t known_stack(const struct set *sites, const struct departure *departure,
			    enum part part)
{
	struct site key = site_of(departure, part);
	uint32_t number = set_find(sites, &key);

	return number ? ((const struct site *)set_item(sites, number))->stack : 0;
}

struct error *assign_stacks(struct model *model)
{
	CLEANUP(set_free) struct set sites = SET_KEYED(struct site, stack);

	for (uint32_t number = 1; number <= model->departures.count; number++) {
		struct departure *departure = set_item(&model->departures, number);

		departure->stack = model_stack(model, departure->raw_stack);
		if (departure->raw_stack && departure->site) {
			TRY(learn(model, &sites, departure, USER_PART));
			TRY(learn(model, &sites, departure, KERNEL_PART));
		}
	}
	for (uint32_t number = 1; number <= model->departures.count; number++) {
		struct departure *departure = set_item(&model->departures, number);

		if (!departure->raw_stack && departure->site) {
			departure->stack = known_stack(&sites, departure, USER_PART);
			TRY(stack_push_kernel(&model->stacks, &departure->stack,
					      known_stack(&sites, departure, KERNEL_PART)));
			departure->is_inferred = departure->stack;
		}
		departure->kind = classify_departure(&model->stacks, departure);
	}
	return NULL;
}
