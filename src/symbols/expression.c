#include "symbols/expression.h"

#include <dwarf.h>

enum {
	DEPTH_MAX = 32,
	STEPS_MAX = 256,
	BRANCH_BYTES = 3,
};

struct evaluation {
	const struct unwind_input *input;
	const struct frame *frame;
	uint64_t cfa;
	uint64_t stack[DEPTH_MAX];
	size_t depth;
	bool failed;
};

static void push(struct evaluation *state, uint64_t value)
{
	if (state->depth == DEPTH_MAX)
		state->failed = true;
	else
		state->stack[state->depth++] = state->input->is_32_bit ? (uint32_t)value : value;
}

static uint64_t peek(struct evaluation *state, uint64_t below_top)
{
	if (below_top < state->depth)
		return state->stack[state->depth - 1 - below_top];
	state->failed = true;
	return 0;
}

static uint64_t pop(struct evaluation *state)
{
	uint64_t value = peek(state, 0);

	if (state->depth)
		state->depth--;
	return value;
}

static int64_t as_signed(const struct evaluation *state, uint64_t value)
{
	return state->input->is_32_bit ? (int32_t)value : (int64_t)value;
}

static void push_register(struct evaluation *state, uint64_t number, uint64_t offset)
{
	uint64_t value = 0;

	if (!frame_get(state->frame, register_from_dwarf(number, state->input->is_32_bit), &value))
		state->failed = true;
	push(state, value + offset);
}

static void dereference(struct evaluation *state, uint64_t size)
{
	const uint8_t *at = stack_bytes(state->input, pop(state), size);
	uint64_t value = 0;

	if (at && size <= sizeof(value))
		memcpy(&value, at, size);
	else
		state->failed = true;
	push(state, value);
}

/* Moves the top of the stack to below the `count` - 1 entries under it. */
static void rotate(struct evaluation *state, size_t count)
{
	if (state->depth < count) {
		state->failed = true;
		return;
	}

	uint64_t *first = &state->stack[state->depth - count], top = first[count - 1];

	memmove(first + 1, first, (count - 1) * sizeof(*first));
	*first = top;
}

static uint64_t combine(struct evaluation *state, uint8_t operation)
{
	uint64_t right = pop(state), left = pop(state);
	int64_t signed_right = as_signed(state, right), signed_left = as_signed(state, left);

	switch (operation) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_and:
		return left & right;
	case DW_OP_or:
		return left | right;
	case DW_OP_xor:
		return left ^ right;
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_shr:
		return right < 64 ? left >> right : 0;
	case DW_OP_shra:
		return (uint64_t)(signed_left >> (right < 64 ? right : 63));
	case DW_OP_eq:
		return left == right;
	case DW_OP_ne:
		return left != right;
	case DW_OP_lt:
		return signed_left < signed_right;
	case DW_OP_le:
		return signed_left <= signed_right;
	case DW_OP_gt:
		return signed_left > signed_right;
	case DW_OP_ge:
		return signed_left >= signed_right;
	default:
		state->failed = true;
		return 0;
	}
}

static void execute(struct evaluation *state, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		push(state, (uint64_t)op->atom - DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_consts:
		push(state, op->number);
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(state, (uint64_t)op->atom - DW_OP_breg0, op->number);
		break;
	case DW_OP_bregx:
		push_register(state, op->number, op->number2);
		break;
	case DW_OP_call_frame_cfa:
		push(state, state->cfa);
		break;
	case DW_OP_deref:
		dereference(state, stack_word_bytes(state->input));
		break;
	case DW_OP_deref_size:
		dereference(state, op->number);
		break;
	case DW_OP_plus_uconst:
		push(state, pop(state) + op->number);
		break;
	case DW_OP_neg:
		push(state, -pop(state));
		break;
	case DW_OP_not:
		push(state, ~pop(state));
		break;
	case DW_OP_dup:
		push(state, peek(state, 0));
		break;
	case DW_OP_over:
		push(state, peek(state, 1));
		break;
	case DW_OP_pick:
		push(state, peek(state, op->number));
		break;
	case DW_OP_drop:
		pop(state);
		break;
	case DW_OP_swap:
		rotate(state, 2);
		break;
	case DW_OP_rot:
		rotate(state, 3);
		break;
	case DW_OP_nop:
		break;
	default:
		push(state, combine(state, op->atom));
	}
}

/* A branch counts in bytes. One that lands on no operation ends the expression. */
static size_t branch_target(const Dwarf_Op *ops, size_t count, const Dwarf_Op *branch)
{
	uint64_t offset = branch->offset + BRANCH_BYTES + (uint64_t)(int16_t)branch->number;
	size_t index = 0;

	while (index < count && ops[index].offset != offset)
		index++;
	return index;
}

bool expression_evaluate(const Dwarf_Op *ops, size_t count, const struct unwind_input *input,
			 const struct frame *frame, uint64_t cfa, uint64_t *result)
{
	struct evaluation state = { .input = input, .frame = frame, .cfa = cfa };

	for (size_t next = 0, steps = 0; next < count && !state.failed; steps++) {
		const Dwarf_Op *op = &ops[next++];

		if (steps == STEPS_MAX)
			return false;
		if (op->atom != DW_OP_skip && op->atom != DW_OP_bra)
			execute(&state, op);
		else if (op->atom == DW_OP_skip || pop(&state))
			next = branch_target(ops, count, op);
	}
	*result = pop(&state);
	return !state.failed;
}
