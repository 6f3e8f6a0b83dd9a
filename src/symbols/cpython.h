/* Recognises a CPython interpreter, and decodes what is copied out of one. */
#pragma once
#include "base/bytes.h"
#include "symbols/binary.h"
#include "symbols/cpython_layout.h"

/* The addresses are the ELF's own. */
struct cpython {
	char version[40];		     /* for people; empty if it is no interpreter */
	const struct cpython_layout *layout; /* NULL unless the version is known */
	uint64_t runtime, code_type;
	uint64_t evaluator_start, evaluator_end;
};

/* Quick for any other binary. */
void cpython_recognise(const struct binary *binary, struct cpython *out);

/* The line of an instruction, which is counted in code units; 0 if the table gives it none. */
uint32_t cpython_line(const struct cpython_layout *layout, struct bytes table, uint32_t first_line,
		      int32_t instruction);

/* Converts characters of `width` bytes to UTF-8. `out` has room for twice their bytes, plus one. */
void cpython_text(struct bytes characters, size_t width, char *out);
