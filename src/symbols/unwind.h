/* Unwinds a copy of a user stack by .eh_frame rules, which are cached for each address. */
#pragma once
#include "symbols/binary.h"

/* One binary's rules, loaded on first use. For one thread only. The binary must outlive it. */
struct unwind_table;

struct error *unwind_table_new(const struct binary *binary, struct unwind_table **out);
void unwind_table_free(struct unwind_table *table);

/* The start of the .eh_frame function around an ELF address, or 0 if there is none. */
uint64_t unwind_function_start(struct unwind_table *table, uint64_t address);

/* By x86-64's DWARF numbers, for a 32-bit process too: ax dx cx bx si di bp sp r8-r15 ip. */
enum {
	UNWIND_REGISTERS = 17,
	UNWIND_SP = 7,
	UNWIND_IP = 16
};

/* Pages that could not be read are zero. */
struct stack_memory {
	uint64_t address;
	const uint8_t *data;
	size_t size;
};

/* An executable mapping. Callers embed it in a struct of their own. */
struct code_region {
	uint64_t start, end, bias;
	struct unwind_table
		*table; /* NULL for generated code, or a file that could not be opened */
};

struct unwind_input {
	const uint64_t *registers;
	bool is_32_bit;
	bool in_syscall; /* the instruction pointer is just after a syscall instruction */
	/* From the red zone up. The second is the stack that a handler on a signal stack left. */
	struct stack_memory memory[2];
	uint64_t entry_sp; /* the stack pointer at the thread's entry point, or 0 if unknown */
	const struct code_region *(*find_region)(void *context, uint64_t address);
	void *context;
};

struct unwound_frame {
	uint64_t address;		  /* in the process; inside the call, for a caller */
	const struct code_region *region; /* NULL only for an innermost frame in no mapping */
	uint64_t sp;
};

/*
 * Fills `frames`, innermost first, and returns their number. `complete` says whether they reach
 * the thread's entry point. Where the rules run out it stops, sooner than guess.
 */
size_t unwind(const struct unwind_input *input, struct unwound_frame *frames, size_t capacity,
	      bool *complete);
