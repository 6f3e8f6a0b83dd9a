/* The few x86 instructions that unwinding and naming need to recognise. */
#pragma once
#include "symbols/elf_file.h"

struct call {
	enum {
		CALL_NONE,
		CALL_DIRECT,	   /* `target` is code */
		CALL_THROUGH_SLOT, /* `target` holds a pointer to the code */
		CALL_INDIRECT,
	} kind;
	uint64_t target;
};

/* The call that would return to `address`. Decoding backwards can see one where there is none. */
struct call x86_call_before(const struct elf_file *file, uint64_t address);

/* Whether `address` starts a stub that only jumps through a pointer, as a PLT entry does. */
bool x86_is_stub(const struct elf_file *file, uint64_t address, uint64_t *slot);

/* Whether the code from `start` up to `end` copies the stack pointer to the frame pointer. */
bool x86_sets_frame_pointer(const struct elf_file *file, uint64_t start, uint64_t end);

/* Whether `address` starts x86-64 code that only calls rt_sigreturn. */
bool x86_is_signal_return(const struct elf_file *file, uint64_t address);
