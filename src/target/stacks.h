/* Unwinds the stacks that BPF copied, and defines their modules, frames and chains once each. */
#pragma once
#include "base/set.h"
#include "target/abi.h"
#include "target/python_stack.h"
#include "target/spaces.h"

struct stacks {
	struct event_sink *sink;
	struct namer *namer;
	struct module kernel, unmapped, python;
	struct set frames;
	struct map chains; /* by caller and frame */
	uint32_t last_module, last_frame, last_chain;
	uint64_t unnamed; /* frames that the namer had no room for */
	struct unwound_frame *unwound;
	struct python_stack python_stack;
};

struct error *stacks_init(struct stacks *stacks, struct event_sink *sink, struct namer *namer);

/* Yields the stack's id, or 0 if the record holds no frame. */
struct error *stacks_define(struct stacks *stacks, const struct stack_record *record,
			    struct space *space, uint64_t time_ns, uint32_t *id);

/* Reads the perf maps of the processes that have ended a last time; with `all`, the others too. */
struct error *stacks_name_generated(struct stacks *stacks, struct spaces *spaces, uint64_t time_ns,
				    bool all);

/* Yields a frame that stands for an address in a binary's data, or 0 if it is in none. */
struct error *stacks_define_variable(struct stacks *stacks, const struct space *space,
				     uint64_t address, uint64_t time_ns, uint32_t *frame);

void stacks_free(struct stacks *stacks);
