/* Evaluates the DWARF expressions of call frame information. */
#pragma once
#include "symbols/frame.h"

#include <elfutils/libdw.h>

/* False if it needs something unknown, is malformed or runs too long. */
bool expression_evaluate(const Dwarf_Op *ops, size_t count, const struct unwind_input *input,
			 const struct frame *frame, uint64_t cfa, uint64_t *result);
