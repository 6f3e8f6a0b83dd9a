/*
 * Stacks merged from their roots, as a flame graph draws them. Calls are told apart by name alone,
 * so one tree can hold two recordings. The tree owns its names.
 */
#pragma once
#include "analysis/result.h"

enum call_kind {
	CALL_PROGRAM,
	CALL_OWN,
	CALL_RUNTIME,
	CALL_KERNEL,
	CALL_LABEL, /* a kind of time, such as a timer's */
	CALL_GAP,   /* stands for frames that are not known, or not kept */
};

/* Calls are numbered from 1, each after its caller. */
struct call_node {
	const char *name;
	uint32_t caller;
	enum call_kind kind;

	uint64_t ns[2]; /* with its callees', on each side of a comparison */
};

struct call_tree {
	struct set calls;
	struct strings names;
	uint64_t ns[2];
};

#define EMPTY_CALL_TREE ((struct call_tree){ SET_KEYED(struct call_node, ns) })

/* Deeper stacks lose their middle. */
enum {
	CALL_DEPTH_MAX = 200
};

/* Where stacks come from, and how they are named. */
struct call_source {
	const struct stack_table *stacks;
	size_t side;
	/* If it is NULL, a frame goes by its function. Returns NULL only without memory. */
	const char *(*name)(void *context, const struct frame *frame);
	void *context;
};

/* Adds PROGRAM, the stack from its root, and then the label, if there is one. */
struct error *call_tree_add(struct call_tree *tree, const struct call_source *source,
			    const char *program, uint32_t stack, const char *label, uint64_t ns);

static inline struct call_node *call_at(const struct call_tree *tree, uint32_t number)
{
	return set_item(&tree->calls, number);
}

void call_tree_free(struct call_tree *tree);
