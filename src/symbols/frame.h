/* What the unwinder knows while it is at one frame: some registers, and the copy of the stack. */
#pragma once
#include "symbols/unwind.h"

#include <string.h>

enum {
	UNWIND_BP = 6
};

struct frame {
	uint64_t registers[UNWIND_REGISTERS];
	uint32_t known; /* a bit for each register */
};

static inline bool frame_get(const struct frame *frame, unsigned int number, uint64_t *value)
{
	if (number >= UNWIND_REGISTERS || !(frame->known & 1U << number))
		return false;
	*value = frame->registers[number];
	return true;
}

static inline void frame_set(struct frame *frame, unsigned int number, uint64_t value)
{
	frame->registers[number] = value;
	frame->known |= 1U << number;
}

/* Our number for a register that CFI names, or UNWIND_REGISTERS for one that we do not track. */
static inline uint8_t register_from_dwarf(uint64_t number, bool is_i386)
{
	static const uint8_t from_i386[] = { 0, 2, 1, 3, UNWIND_SP, UNWIND_BP, 4, 5, UNWIND_IP };

	if (is_i386)
		return number < sizeof(from_i386) ? from_i386[number] : UNWIND_REGISTERS;
	return number < UNWIND_REGISTERS ? (uint8_t)number : UNWIND_REGISTERS;
}

static inline size_t stack_word_bytes(const struct unwind_input *input)
{
	return input->is_32_bit ? 4 : 8;
}

/* Where the copy holds these bytes, or NULL. */
static inline const uint8_t *stack_bytes(const struct unwind_input *input, uint64_t address,
					 size_t size)
{
	for (const struct stack_memory *copy = input->memory; copy < input->memory + 2; copy++)
		if (copy->size >= size && address - copy->address <= copy->size - size)
			return copy->data + (address - copy->address);
	return NULL;
}

static inline bool stack_word(const struct unwind_input *input, uint64_t address, uint64_t *value)
{
	const uint8_t *at = stack_bytes(input, address, stack_word_bytes(input));
	uint32_t narrow;

	if (!at)
		return false;
	if (input->is_32_bit) {
		memcpy(&narrow, at, sizeof(narrow));
		*value = narrow;
	} else {
		memcpy(value, at, sizeof(*value));
	}
	return true;
}
