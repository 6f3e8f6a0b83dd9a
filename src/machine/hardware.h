/*
 * What the machine is, from /proc and /sys alone. A fact that cannot be discovered is 0, an empty
 * text, or ANSWER_UNKNOWN. docs/hardware.md gives the source of each.
 */
#pragma once
#include <stdint.h>

enum answer {
	ANSWER_UNKNOWN = 0,
	ANSWER_NO = 1,
	ANSWER_YES = 2,
};

struct hardware_gpu {
	char vendor[16]; /* "NVIDIA", "AMD" or "Intel" */
	char model[128];
	char pci_id[16]; /* "10de:2684" */
	enum answer is_integrated, has_resizable_bar;
	uint64_t vram_bytes, host_visible_vram_bytes;
	uint64_t bar_bytes; /* the window onto VRAM, which may be larger than VRAM */
};

struct hardware {
	char cpu_model[128];
	char architecture[65];
	char kernel_release[65];
	uint64_t logical_cores;
	uint64_t ram_bytes;
	/* The tightest of this process's cgroups and their ancestors; 0 if there is none. */
	uint64_t memory_limit_bytes, cpu_limit_millicores;
	enum answer has_gpu;
	struct hardware_gpu gpu; /* of several, a discrete one with the most memory */
};

/* `root` stands before /proc and /sys: "" for this machine. */
void hardware_discover(const char *root, struct hardware *out);

/* Only `ram_bytes` and the limits, which is all that wallpath's own budgets need. */
void hardware_discover_memory(const char *root, struct hardware *out);
