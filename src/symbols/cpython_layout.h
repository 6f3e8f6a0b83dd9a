/* Where one version of CPython keeps things, as offsets in its structs. BPF includes this too. */
#pragma once
#include <linux/types.h>

struct cpython_layout {
	__u16 minor;
	__u16 runtime_interpreter; /* the main one */
	__u16 runtime_gil;	   /* up to 3.11 */
	__u16 interpreter_gil;	   /* a pointer, from 3.12 */
	__u16 interpreter_threads;
	__u16 thread_id;
	__u16 thread_frame;  /* 0 if the cframe has it */
	__u16 thread_cframe; /* 0 if there is none */
	__u16 cframe_frame, cframe_previous;
	__u16 frame_previous, frame_code, frame_instruction, frame_owner;
	__u16 code_name, code_file, code_first_line, code_lines;
	__u16 code_first_traceable, code_instructions;
	__u16 ascii_bytes, compact_bytes; /* the headers of strings */
};

/* The same in every version. */
enum {
	CPYTHON_OBJECT_TYPE = 8,
	CPYTHON_OBJECT_SIZE = 16,
	CPYTHON_STRING_STATE = 32,
	CPYTHON_BYTES_DATA = 32,
	CPYTHON_THREAD_NEXT = 8,
	CPYTHON_GIL_HOLDER = 8,
	CPYTHON_GIL_BYTES = 208,
	CPYTHON_OWNED_BY_GENERATOR = 1,
	CPYTHON_OWNED_BY_C_STACK = 3,
};
