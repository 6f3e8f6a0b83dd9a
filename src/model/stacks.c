#include "model/stacks.h"

#include "base/array.h"
#include "base/text.h"

struct frames {
	ARRAY(struct frame) inner_first;
};

void stack_table_init(struct stack_table *table)
{
	*table = (struct stack_table){ .frames = SET_OF(struct frame),
				       .nodes = SET_OF(struct stack_node) };
}

void stack_table_free(struct stack_table *table)
{
	strings_free(&table->texts);
	set_free(&table->frames);
	set_free(&table->nodes);
}

struct error *stack_push(struct stack_table *table, uint32_t *stack, const struct frame *frame)
{
	struct stack_node node = { *stack, set_add(&table->frames, frame) };

	TRY_ALLOC(node.frame);
	*stack = set_add(&table->nodes, &node);
	TRY_ALLOC(*stack);
	return NULL;
}

struct error *stack_start_cut(struct stack_table *table, uint32_t *stack)
{
	struct frame mark = { .function = strings_add(&table->texts, "[cut]"), .flags = FRAME_CUT };

	TRY_ALLOC(mark.function);
	*stack = 0;
	return stack_push(table, stack, &mark);
}

uint32_t stack_skip(const struct stack_table *table, uint32_t stack, uint32_t flags)
{
	while (stack && stack_frame(table, stack)->flags & flags)
		stack = stack_caller(table, stack);
	return stack;
}

uint32_t stack_lead(const struct stack_table *table, uint32_t stack)
{
	uint32_t lead = stack_skip(table, stack, FRAME_KERNEL | FRAME_RUNTIME | FRAME_CUT);

	/* A pool's idle worker has only the library's frames, of which Python's say the most. */
	for (uint32_t at = stack; !lead && at; at = stack_caller(table, at))
		if (stack_frame(table, at)->flags & FRAME_PYTHON)
			lead = at;
	if (!lead)
		lead = stack_skip(table, stack, FRAME_KERNEL | FRAME_CUT);
	return lead ? lead : stack;
}

void stack_telling_frames(const struct stack_table *table, uint32_t stack,
			  const struct frame *frames[TELLING_FRAMES])
{
	uint32_t dull = FRAME_RUNTIME | FRAME_UNNAMED | FRAME_CUT;

	stack = stack_lead(table, stack);
	for (size_t i = 0; i < TELLING_FRAMES; i++) {
		frames[i] = stack ? stack_frame(table, stack) : NULL;
		while (stack && stack_frame(table, stack)->function == frames[i]->function)
			stack = stack_skip(table, stack_caller(table, stack), dull);
	}
}

bool stack_has_function(const struct stack_table *table, uint32_t stack, const char *function)
{
	for (; stack; stack = stack_caller(table, stack)) {
		const char *name = stack_frame(table, stack)->function;

		if (name && text_equal(name, function))
			return true;
	}
	return false;
}

static bool has_prefix(const char *name, const char *prefix)
{
	return name && text_starts_with(name + strspn(name, "_"), prefix);
}

bool stack_has_prefix(const struct stack_table *table, uint32_t stack, const char *prefix)
{
	for (; stack; stack = stack_caller(table, stack))
		if (has_prefix(stack_frame(table, stack)->function, prefix) ||
		    has_prefix(stack_frame(table, stack)->callee, prefix))
			return true;
	return false;
}

static struct error *push_all(struct stack_table *table, uint32_t *stack,
			      const struct frames *frames)
{
	for (size_t i = frames->inner_first.count; i--;)
		TRY(stack_push(table, stack, &frames->inner_first.items[i]));
	return NULL;
}

struct error *stack_common_inner(struct stack_table *table, uint32_t a, uint32_t b,
				 uint32_t *common)
{
	AUTO_ARRAY struct frames shared = { 0 };

	for (; a && b && a != b; a = stack_caller(table, a), b = stack_caller(table, b)) {
		struct frame frame = *stack_frame(table, a);
		const struct frame *other = stack_frame(table, b);

		if (frame.function != other->function || frame.module != other->module)
			break;
		if (frame.file != other->file || frame.line != other->line)
			frame.line = 0;
		if (frame.callee != other->callee)
			frame.callee = NULL;
		TRY_ALLOC(array_push(&shared.inner_first, frame));
	}
	*common = a;
	if (a != b)
		TRY(stack_start_cut(table, common));
	return push_all(table, common, &shared);
}

/* A caller is always numbered before its callees. */
uint32_t stack_common_outer(const struct stack_table *table, uint32_t a, uint32_t b)
{
	while (a != b) {
		if (a > b)
			a = stack_caller(table, a);
		else
			b = stack_caller(table, b);
	}
	return a;
}

struct error *stack_push_kernel(struct stack_table *table, uint32_t *stack, uint32_t source)
{
	AUTO_ARRAY struct frames kernel = { 0 };

	for (; source && stack_frame(table, source)->flags & FRAME_KERNEL;
	     source = stack_caller(table, source))
		TRY_ALLOC(array_push(&kernel.inner_first, *stack_frame(table, source)));
	return push_all(table, stack, &kernel);
}
