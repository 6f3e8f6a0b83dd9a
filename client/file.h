/* Writes a recording with nothing but libc: no compression. See docs/format.md. */
#pragma once
#include "wire/client_reader.h"

#include <sys/types.h>

struct file_stream {
	uint8_t *rows;
	size_t size_bytes, capacity_bytes;
	uint32_t event_count;
	uint64_t first_ns, last_ns;
};

struct file {
	int fd;
	dev_t device;
	ino_t inode;
	int failure; /* the errno after which nothing more is written */
	uint64_t sequence;
	size_t held_bytes;
	struct file_stream streams[CLIENT_FIRST_STREAM + CLIENT_STREAMS];
	uint32_t crc_table[8][256];
};

/*
 * Each is false after a failure. If `path` is another process's to write, the file is PATH.PID.
 * One that exists is kept as PATH.old.
 */
bool file_create(struct file *file, const char *path, bool is_taken);
bool file_append(struct file *file, uint32_t stream, const struct event *event);
bool file_flush(struct file *file);
bool file_finish(struct file *file);

/* Writes nothing. */
void file_close(struct file *file);
