#include "analysis/call_tree.h"

struct descent {
	struct call_tree *tree;
	size_t side;
	uint64_t ns;
	uint32_t call;
};

static struct error *descend(struct descent *descent, const char *name, enum call_kind kind)
{
	struct call_tree *tree = descent->tree;
	struct call_node key = { name ? strings_add(&tree->names, name) : NULL, descent->call,
				 kind };

	TRY_ALLOC(key.name);
	descent->call = set_add(&tree->calls, &key);
	TRY_ALLOC(descent->call);
	call_at(tree, descent->call)->ns[descent->side] += descent->ns;
	return NULL;
}

static enum call_kind kind_of(const struct frame *frame)
{
	if (frame->flags & FRAME_CUT)
		return CALL_GAP;
	if (frame->flags & FRAME_KERNEL)
		return CALL_KERNEL;
	return frame->flags & FRAME_RUNTIME ? CALL_RUNTIME : CALL_OWN;
}

static const char *name_of(const struct call_source *source, const struct frame *frame)
{
	if (source->name)
		return source->name(source->context, frame);
	if (frame->function)
		return frame->function;
	return frame->module ? frame->module : "?";
}

struct error *call_tree_add(struct call_tree *tree, const struct call_source *source,
			    const char *program, uint32_t stack, const char *label, uint64_t ns)
{
	struct descent descent = { tree, source->side, ns };
	AUTO_ARRAY ARRAY(uint32_t) inner_first = { 0 };

	for (; stack; stack = stack_caller(source->stacks, stack))
		TRY_ALLOC(array_push(&inner_first, stack));
	tree->ns[source->side] += ns;
	TRY(descend(&descent, program, CALL_PROGRAM));
	for (size_t i = inner_first.count; i--;) {
		const struct frame *frame = stack_frame(source->stacks, inner_first.items[i]);

		if (i >= CALL_DEPTH_MAX / 2 && inner_first.count - i > CALL_DEPTH_MAX / 2) {
			TRY(descend(&descent, "[more frames]", CALL_GAP));
			i = CALL_DEPTH_MAX / 2;
			continue;
		}
		TRY(descend(&descent, name_of(source, frame), kind_of(frame)));
	}
	return label ? descend(&descent, label, CALL_LABEL) : NULL;
}

void call_tree_free(struct call_tree *tree)
{
	set_free(&tree->calls);
	strings_free(&tree->names);
}
