/* What the machine is. A fact that cannot be discovered is 0, or an empty text. */
#pragma once
#include <stdint.h>

struct hardware {
	char cpu_model[128];
	char architecture[65];
	char kernel_release[65];
	uint64_t logical_cores;
	uint64_t ram_bytes;
};

/* `root` stands before /proc and /sys: "" for this machine. */
void hardware_discover(const char *root, struct hardware *out);
