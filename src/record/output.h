/* The file that a recording goes to. The one before it is kept as FILE.old. */
#pragma once
#include "base/error.h"

struct output {
	const char *path;
	int fd;
	bool is_new, kept_old;
};

struct error *output_create(struct output *output, const char *path);

/* For a recording that never began: removes the new file and puts the old one back. */
void output_undo(struct output *output);
