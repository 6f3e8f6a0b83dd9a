/*
 * Stacks by name. Two stacks with the same functions and lines have the same number, whatever
 * their addresses and processes. Stack 0 is the empty one. The table owns every text.
 */
#pragma once
#include "base/error.h"
#include "base/intern.h"
#include "base/set.h"

#include <stdbool.h>

enum frame_flag {
	FRAME_KERNEL = 1 << 0,
	FRAME_CUT = 1 << 1,	/* stands for the callers that could not be found */
	FRAME_UNNAMED = 1 << 2, /* its function is "module+0xSTART", or NULL */
	FRAME_RUNTIME = 1 << 3, /* of libc or its like, and so not the user's own */
	FRAME_PYTHON = 1 << 4,
};

/* Texts are interned, and NULL if unknown. */
struct frame {
	const char *function, *module, *file;
	const char *callee; /* the imported function that it is calling */
	uint32_t line;
	uint32_t flags;
};

struct stack_node {
	uint32_t caller, frame;
};

struct stack_table {
	struct strings texts;
	struct set frames, nodes;
};

static inline const char *frame_function(const struct frame *frame)
{
	return frame ? frame->function : NULL;
}

void stack_table_init(struct stack_table *table);
void stack_table_free(struct stack_table *table);

/* Adds a callee to `*stack`. The frame's texts must be the table's. */
struct error *stack_push(struct stack_table *table, uint32_t *stack, const struct frame *frame);

/* Starts `*stack` with the mark of a cut. */
struct error *stack_start_cut(struct stack_table *table, uint32_t *stack);

static inline uint32_t stack_caller(const struct stack_table *table, uint32_t stack)
{
	return ((const struct stack_node *)set_item(&table->nodes, stack))->caller;
}

/* The innermost frame of a stack that is not empty. */
static inline const struct frame *stack_frame(const struct stack_table *table, uint32_t stack)
{
	return set_item(&table->frames,
			((const struct stack_node *)set_item(&table->nodes, stack))->frame);
}

/* The stack from its innermost frame that has none of these flags, or 0. */
uint32_t stack_skip(const struct stack_table *table, uint32_t stack, uint32_t flags);

/* The stack from the frame that a reader should see first: the user's own, if there is one. */
uint32_t stack_lead(const struct stack_table *table, uint32_t stack);

/* The lead frame, then its nearest callers that have names and are the user's own; NULL for none.
 */
enum {
	TELLING_FRAMES = 3
};
void stack_telling_frames(const struct stack_table *table, uint32_t stack,
			  const struct frame *frames[TELLING_FRAMES]);

/* Whether a frame's function has exactly this name. */
bool stack_has_function(const struct stack_table *table, uint32_t stack, const char *function);

/* Whether a frame's function, or what it is calling, starts with this after any underscores. */
bool stack_has_prefix(const struct stack_table *table, uint32_t stack, const char *prefix);

/* The inner frames that two user stacks share, marked as cut where they part. */
struct error *stack_common_inner(struct stack_table *table, uint32_t a, uint32_t b,
				 uint32_t *common);

/* The outer frames that two stacks share. */
uint32_t stack_common_outer(const struct stack_table *table, uint32_t a, uint32_t b);

/* Adds the kernel frames of `source` to `*stack`. */
struct error *stack_push_kernel(struct stack_table *table, uint32_t *stack, uint32_t source);
