/* Finds and maps the memory that libwallpath keeps in another process. */
#pragma once
#include "base/array.h"
#include "base/error.h"
#include "wire/client.h"

#include <sys/types.h>

/* Descriptors that only name their files. The caller closes them. */
struct span_files {
	int fds[8]; /* a process may hold several copies of the library */
	size_t count;
};

/* `fd` is the process's own descriptor, or -1 to search its mappings. One that has gone has none.
 */
struct error *span_files_find(pid_t pid, int fd, struct span_files *out);
void span_files_close(struct span_files *files);

struct span_memory {
	struct client_memory *start;
	size_t size_bytes;
};

/* The inode of a file that lies where memfds do, or 0. It never waits for a file system. */
uint64_t span_file_inode(int path_fd);

/* Maps the file if no access to it can fault, and keeps other recorders off it until munmap(). */
struct error *span_memory_map(int path_fd, struct span_memory *out);

/* What to subtract from the process's CLOCK_MONOTONIC. */
int64_t span_clock_offset_ns(pid_t pid);
