/* A row of call frame information, in a form that is quick to apply. */
#pragma once
#include "symbols/frame.h"

#include <elfutils/libdw.h>

enum location_kind {
	SAVED_AT_CFA, /* plus `offset` */
	SAVED_AT_EXPRESSION,
	VALUE_OF_CFA,	   /* plus `offset` */
	VALUE_OF_REGISTER, /* `base`, plus `offset` */
	VALUE_OF_EXPRESSION,
	VALUE_UNKNOWN,
};

/* How to find the CFA, or the value that the register `target` had in the caller. */
struct location {
	uint8_t kind, target, base, op_count;
	int32_t offset;
	const Dwarf_Op *ops; /* owned by the CFI that the row came from */
};

enum rule_kind {
	RULE_CALL,
	RULE_SIGNAL,  /* a trampoline: its caller was interrupted, and made no call */
	RULE_ROOT,    /* has no caller */
	RULE_MISSING, /* the code has no CFI */
};

struct rule {
	uint8_t kind, count;
	bool only_saves; /* every location is SAVED_AT_CFA, as is usual */
	/* If the rule is missing: what the code between `gap_start` and here does. */
	bool sets_frame_pointer;
	uint64_t gap_start;
	struct location cfa;
	struct location changed[]; /* other registers keep their values */
};

/* The caller frees these. NULL if the row is unusable, or without memory. */
struct rule *rule_compile(Dwarf_Frame *row, bool is_i386);

/* For an x86-64 signal trampoline that has no CFI, as in musl. */
struct rule *rule_for_signal_return(void);

/* For x86-64 code whose return address is `size` bytes above the stack pointer. */
struct rule *rule_for_frame_size(uint32_t size);

/* Turns a frame into its caller's. False, with the frame spoilt, if that cannot be known. */
bool rule_apply(const struct rule *rule, const struct unwind_input *input, struct frame *frame);
