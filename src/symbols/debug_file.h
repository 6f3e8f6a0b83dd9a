/* Finds a binary's separate debug files, under our root and the process's, and checks them. */
#pragma once
#include "symbols/sections.h"

struct debug_file {
	struct elf_file file;
	struct sections sections;
	char *path;
};

/* By build id or .gnu_debuglink. `own` is the binary's sections. NULL if there is none. */
struct debug_file *debug_file_find(const struct binary *binary, const struct sections *own);

/* The file into which dwz moved what the DWARF in `sections`, at `path`, shares with others. */
struct debug_file *debug_file_find_shared(const struct binary *binary,
					  const struct sections *sections, const char *path);

void debug_file_free(struct debug_file *debug);
DEFINE_AUTO(debug_file, debug_file_free)
