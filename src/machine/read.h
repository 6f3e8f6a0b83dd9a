/* Between the files that discover the hardware. */
#pragma once
#include "machine/hardware.h"

#include <stdbool.h>
#include <stdio.h>

/* Opens FOLDER followed by FILE, or returns NULL. */
FILE *machine_open(const char *folder, const char *file);

/* Reads the first value of "KEY : VALUE" or, with no key, the first line. */
bool machine_read_text(const char *folder, const char *file, const char *key, char *text,
		       size_t size);

/* A number as C writes it, at the start of a file. 0 if there is none, or if it is negative. */
uint64_t machine_read_number(const char *folder, const char *file);

void machine_find_gpu(const char *root, struct hardware *out);
void machine_find_limits(const char *root, struct hardware *out);
