/* Follows the /tmp/perf-PID.map of one process, which may appear late, grow or be rewritten. */
#pragma once
#include "symbols/perf_map.h"

#include <sys/stat.h>

struct jit_file {
	int folder_fd; /* the process's /tmp, which this keeps within reach after it ends; or -1 */
	char name[32];
	uid_t owner;
	int64_t started_ns; /* the process, by the wall clock */
	struct stat seen;
	uint64_t offset, tail_hash; /* how far it has been read, and what came just before */
	struct perf_map map;
	const char *refusal; /* why the file is not used, or NULL */
};

/* The process must still be there, though the file need not be. */
void jit_file_open(struct jit_file *file, pid_t pid);

enum jit_change {
	JIT_UNCHANGED,
	JIT_GREW,
	JIT_REPLACED, /* entries have new numbers */
};

enum jit_change jit_file_refresh(struct jit_file *file);

void jit_file_close(struct jit_file *file);
