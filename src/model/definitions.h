/*
 * A recording's modules, frames and stacks, as it defines them: by address, with names that may
 * come later. definitions_resolve() turns them into stacks by name.
 */
#pragma once
#include "base/array.h"
#include "model/stacks.h"
#include "wire/schema.h"

enum {
	STACK_DEPTH_MAX = 1 << 17
};

struct raw_module {
	const char *path, *name, *build_id;
	uint32_t frame_flags;
	bool has_addresses; /* that mean something outside the process */
};

struct raw_frame {
	uint64_t start; /* of its function, or else its own address */
	uint32_t module;
	uint32_t first_symbol, symbol_count;
};

struct raw_stack {
	uint32_t caller, frame; /* numbers from 1, or 0 */
	uint32_t depth;
	uint32_t named;
	bool has_user_frames, is_cut, is_tracing;
};

struct definitions {
	struct map name_by_id, module_by_id, frame_by_id, stack_by_id;
	ARRAY(struct raw_module) modules;
	ARRAY(struct raw_frame) frames;
	ARRAY(struct frame) symbols;
	ARRAY(struct raw_stack) stacks;
	uint64_t undefined; /* references to ids that were never defined */
};

/* Takes an event of type name, module, frame, symbol or stack. */
struct error *definitions_add(struct definitions *definitions, struct stack_table *table,
			      const struct event *event);

/* The number, from 1, of the raw stack that the recording calls `id`; 0 for none. */
uint32_t definitions_find_stack(struct definitions *definitions, uint64_t id);

/* The first name that a frame was given, or NULL. */
const char *definitions_frame_name(const struct definitions *definitions, uint64_t id);

struct error *definitions_resolve(struct definitions *definitions, struct stack_table *table);

static inline uint32_t definitions_named(const struct definitions *definitions, uint32_t raw_stack)
{
	return raw_stack ? definitions->stacks.items[raw_stack - 1].named : 0;
}

void definitions_free(struct definitions *definitions);
