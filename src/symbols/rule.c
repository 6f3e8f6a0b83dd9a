#include "symbols/rule.h"

#include "symbols/expression.h"

#include <dwarf.h>
#include <stdlib.h>

static struct rule *rule_new(enum rule_kind kind, struct location cfa,
			     const struct location *changed, size_t count)
{
	struct rule *rule = malloc(sizeof(*rule) + count * sizeof(*changed));

	if (!rule)
		return NULL;
	*rule = (struct rule){ kind, (uint8_t)count, .only_saves = true, .cfa = cfa };
	for (size_t i = 0; i < count; i++) {
		rule->changed[i] = changed[i];
		rule->only_saves &= changed[i].kind == SAVED_AT_CFA;
	}
	return rule;
}

static struct location with_offset(enum location_kind kind, uint8_t base, uint64_t offset)
{
	if ((int64_t)offset != (int32_t)offset)
		kind = VALUE_UNKNOWN;
	return (struct location){ .kind = kind, .base = base, .offset = (int32_t)offset };
}

static struct location with_expression(enum location_kind kind, const Dwarf_Op *ops, size_t count)
{
	if (count > UINT8_MAX)
		kind = VALUE_UNKNOWN;
	return (struct location){ .kind = kind, .ops = ops, .op_count = (uint8_t)count };
}

/* The simple forms must be caught here: libdw builds those in memory that does not last. */
static struct location compile_cfa(const Dwarf_Op *ops, size_t count, bool is_i386)
{
	if (count == 1 && ops->atom == DW_OP_bregx)
		return with_offset(VALUE_OF_REGISTER, register_from_dwarf(ops->number, is_i386),
				   ops->number2);
	return with_expression(VALUE_OF_EXPRESSION, ops, count);
}

static struct location compile_register(const Dwarf_Op *ops, size_t count, bool is_i386)
{
	if (count == 1 && ops->atom == DW_OP_regx)
		return with_offset(VALUE_OF_REGISTER, register_from_dwarf(ops->number, is_i386), 0);

	bool is_value = ops[count - 1].atom == DW_OP_stack_value;

	count -= is_value;
	if (ops->atom == DW_OP_call_frame_cfa &&
	    (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst)))
		return with_offset(is_value ? VALUE_OF_CFA : SAVED_AT_CFA, 0,
				   count == 2 ? ops[1].number : 0);
	return with_expression(is_value ? VALUE_OF_EXPRESSION : SAVED_AT_EXPRESSION, ops, count);
}

struct rule *rule_compile(Dwarf_Frame *row, bool is_i386)
{
	struct location changed[UNWIND_REGISTERS];
	Dwarf_Op space[3], *ops;
	size_t count = 0, op_count;
	bool is_signal;
	int return_column = dwarf_frame_info(row, NULL, NULL, &is_signal);

	if (register_from_dwarf((uint64_t)return_column, is_i386) != UNWIND_IP)
		return NULL;
	for (int number = 0; number <= return_column; number++) {
		if (dwarf_frame_register(row, number, space, &ops, &op_count) != 0)
			return NULL;
		if (!op_count && number == return_column)
			return ops ? rule_new(RULE_ROOT, (struct location){ 0 }, NULL, 0) : NULL;
		/*
		 * libdw calls a register undefined when the CFI does not mention it, even rbx,
		 * which is callee-saved. So take it as unchanged, as libgcc does.
		 */
		if (!op_count)
			continue;

		struct location location = compile_register(ops, op_count, is_i386);

		location.target = register_from_dwarf((uint64_t)number, is_i386);
		if (location.target != UNWIND_SP || location.kind != VALUE_OF_CFA ||
		    location.offset)
			changed[count++] = location;
	}
	if (dwarf_frame_cfa(row, &ops, &op_count) != 0 || !op_count)
		return NULL;
	return rule_new(is_signal ? RULE_SIGNAL : RULE_CALL, compile_cfa(ops, op_count, is_i386),
			changed, count);
}

struct rule *rule_for_signal_return(void)
{
	/* The stack pointer is at a ucontext, which has the registers in this order. */
	static const uint8_t saved[] = { 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16 };
	const uint64_t registers_offset = 40;
	struct location changed[sizeof(saved)];

	for (size_t i = 0; i < sizeof(saved); i++) {
		changed[i] = with_offset(SAVED_AT_CFA, 0, i * sizeof(uint64_t));
		changed[i].target = saved[i];
	}
	return rule_new(RULE_SIGNAL, with_offset(VALUE_OF_REGISTER, UNWIND_SP, registers_offset),
			changed, sizeof(saved));
}

struct rule *rule_for_frame_size(uint32_t size)
{
	struct location return_address = with_offset(SAVED_AT_CFA, 0, -sizeof(uint64_t));

	return_address.target = UNWIND_IP;
	return rule_new(RULE_CALL,
			with_offset(VALUE_OF_REGISTER, UNWIND_SP, size + sizeof(uint64_t)),
			&return_address, 1);
}

/* The value, or for a saved register the address of its slot. */
static inline bool locate(const struct location *location, const struct unwind_input *input,
			  const struct frame *frame, uint64_t cfa, uint64_t *result)
{
	switch (location->kind) {
	case SAVED_AT_CFA:
	case VALUE_OF_CFA:
		*result = cfa + (uint64_t)location->offset;
		return true;
	case VALUE_OF_REGISTER:
		if (!frame_get(frame, location->base, result))
			return false;
		*result += (uint64_t)location->offset;
		return true;
	case SAVED_AT_EXPRESSION:
	case VALUE_OF_EXPRESSION:
		return expression_evaluate(location->ops, location->op_count, input, frame, cfa,
					   result);
	default:
		return false;
	}
}

static inline void restore(const struct unwind_input *input, struct frame *frame, uint8_t target,
			   uint64_t slot, uint64_t sp)
{
	/*
	 * In an epilogue, CFI goes on naming the slots of registers that have been popped, and so
	 * hold the caller's values. Only x86-64 has a red zone, where such a slot may be in use.
	 */
	bool is_popped = slot < sp && target != UNWIND_IP;
	uint64_t value;

	if (!(is_popped && input->is_32_bit) && stack_word(input, slot, &value))
		frame_set(frame, target, value);
	else if (!is_popped)
		frame->known &= ~(1U << target);
}

static void apply_any(const struct rule *rule, const struct unwind_input *input,
		      struct frame *frame, uint64_t cfa)
{
	const struct frame callee = *frame;

	frame->registers[UNWIND_SP] = cfa;
	for (const struct location *at = rule->changed; at < rule->changed + rule->count; at++) {
		uint64_t result;

		if (!locate(at, input, &callee, cfa, &result))
			frame->known &= ~(1U << at->target);
		else if (at->kind == SAVED_AT_CFA || at->kind == SAVED_AT_EXPRESSION)
			restore(input, frame, at->target, result, callee.registers[UNWIND_SP]);
		else
			frame_set(frame, at->target, result);
	}
}

bool rule_apply(const struct rule *rule, const struct unwind_input *input, struct frame *frame)
{
	const uint32_t needed = 1U << UNWIND_SP | 1U << UNWIND_IP;
	uint64_t sp = frame->registers[UNWIND_SP], cfa;

	if (!locate(&rule->cfa, input, frame, 0, &cfa))
		return false;
	if (rule->only_saves) {
		frame->registers[UNWIND_SP] = cfa;
		for (size_t i = 0; i < rule->count; i++)
			restore(input, frame, rule->changed[i].target,
				cfa + (uint64_t)rule->changed[i].offset, sp);
	} else {
		apply_any(rule, input, frame, cfa);
	}
	return (frame->known & needed) == needed;
}
