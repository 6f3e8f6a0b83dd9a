/* Whole reads and writes that carry on after a short count or a signal. */
#pragma once
#include "base/error.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* False with errno set. */
bool write_all(int fd, const void *data, size_t size);

/* The bytes read, fewer than `size` only at the end of the file; or -1 with errno set. */
ssize_t read_at(int fd, void *data, size_t size, uint64_t offset);

/* Reads up to `size` - 1 bytes of a small file and ends them with a NUL. As read_at() otherwise. */
PRINTF_LIKE(3) ssize_t read_small_file(char *text, size_t size, const char *path_format, ...);
