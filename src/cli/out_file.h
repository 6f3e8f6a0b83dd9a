/* A file of results. It appears whole or not at all, and never in place of the recording. */
#pragma once
#include "base/error.h"

#include <stdio.h>

struct out_file {
	FILE *stream;
	const char *path;
	char *temporary; /* NULL if the stream goes straight to its place, or has no name yet */
	bool is_nameless;
};

/* "-" is standard output. `protected_path` may be NULL. */
struct error *out_file_open(struct out_file *file, const char *path, const char *protected_path);

/* Fails if the output `path` would replace the recording at `protected_path`. */
struct error *out_file_check(const char *path, const char *protected_path);

/* Whether two paths name one file. Neither need exist yet. */
bool is_same_file(const char *a, const char *b);

/* Writes to a copy of an open descriptor. */
struct error *out_file_adopt(struct out_file *file, int fd, const char *name);

/* Reports any write that failed, or else puts the file in its place. */
struct error *out_file_commit(struct out_file *file);

/* Removes a file that was not committed. */
void out_file_close(struct out_file *file);
