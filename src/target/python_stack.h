/* The Python frames of one stack record, and where they belong among its native frames. */
#pragma once
#include "base/array.h"
#include "symbols/cpython.h"
#include "symbols/unwind.h"
#include "target/abi.h"

/* It points into the record. */
struct python_call {
	struct python_frame frame; /* every call has an anchor here */
	struct bytes name, file, lines;
	uint64_t file_hash, code_hash; /* of the contents */
};

struct python_stack {
	struct python_header header;	 /* zero if the record has none */
	ARRAY(struct python_call) calls; /* innermost first */
};

/* Takes nothing from the record unless BPF read the interpreter whose state is at `runtime`. */
struct error *python_stack_read(struct python_stack *stack, const struct stack_record *record,
				uint64_t runtime);

/*
 * If the outer calls are missing, anchors those that remain in the next native frame that lies in
 * the evaluator's code, and returns how many native frames reach that far. Otherwise `count`.
 */
size_t python_stack_trim(struct python_stack *stack, const struct unwound_frame *native,
			 size_t count, uint64_t evaluator_start, uint64_t evaluator_end);
