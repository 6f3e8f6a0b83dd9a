/*
 * The instructions by which a function is left. A return probe would need none of this, but it
 * replaces the return address in every process that runs the file, and an exception then kills it.
 */
#pragma once
#include "base/array.h"
#include "base/error.h"
#include "collect/functions/records.h"

#include <gelf.h>

enum exit_kind {
	EXIT_NONE,
	EXIT_RETURN,
	EXIT_JUMP,     /* to code whose returns have no probes */
	EXIT_INDIRECT, /* a tail call or a switch: only its goal tells which */
};

struct function_probe {
	uint64_t address, offset;
	bool is_entry;
	bool is_loop; /* the function jumps back to this entry */
	enum exit_kind exit;
	struct jump_operand jump;
};

struct code_range {
	uint64_t address, size_bytes;
};

struct function_code {
	ARRAY(struct function_probe) probes; /* one for an address */
	ARRAY(struct code_range) ranges; /* the functions, their cold parts and their tail calls */
};

/* Adds the entry and the exits of one function. Refuses code that it cannot read for certain. */
struct error *function_code_add(struct function_code *code, Elf *elf, struct code_range function);
bool function_code_holds(const struct function_code *code, uint64_t address);
void function_code_free(struct function_code *code);
