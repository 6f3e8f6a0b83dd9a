/* What BPF is told about a CPython process, and what it adds to that process's stack records. */
#pragma once
#include "symbols/cpython_layout.h"

enum {
	PYTHON_PROCESSES_MAX = 16384,
	PYTHON_THREADS_MAX = 8192,
	PYTHON_FRAMES_MAX = 2048,
	PYTHON_COPY_BYTES = 128 << 10,
	PYTHON_TEXT_BYTES = 1024,
	PYTHON_LINES_BYTES = 32 << 10,
};

/* By pid. The addresses are the process's. */
struct python_process {
	__u64 runtime, code_type;
	struct cpython_layout layout;
};

/* Follows a record's stack bytes, unaligned. Its frames follow it, innermost first. */
struct python_header {
	__u64 runtime;
	__u64 gil;
	__u64 self, holder; /* as pthread_t; the holder is the latest thread to take the GIL */
	__u64 is_whole;	    /* the frames reach the outermost one */
};

enum python_frame_flag {
	PYTHON_HIDDEN = 1 << 0,	   /* the interpreter's own, or not yet begun: it has no texts */
	PYTHON_SAME_CODE = 1 << 1, /* as the last frame that had texts; it has none */
	PYTHON_SAME_FILE = 1 << 2,
};

/* The characters are `width` bytes each. The size is 0 if they could not be read. */
struct python_text {
	__u16 size, width;
};

/* Its name, its file and its line table follow it. */
struct python_frame {
	/* If C code called this frame, an address in the native frame that evaluates it. */
	__u64 anchor;
	__s32 instruction; /* in code units; negative before the first */
	__u32 first_line;
	struct python_text name, file;
	__u32 lines_bytes;
	__u32 flags;
};

enum {
	PYTHON_FRAME_BYTES =
		sizeof(struct python_frame) + 2UL * PYTHON_TEXT_BYTES + PYTHON_LINES_BYTES
};

/* BPF's working memory. */
struct python_walk {
	struct python_header header;
	struct python_frame entry;
	__u64 first_thread, thread, cframe, frame;
	__u64 last_code, last_file;
	__u64 at; /* in the record's data */
	__u64 word;
	__u8 object[256 + sizeof(__u64)];
};
