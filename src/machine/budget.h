/* What follows from the hardware, by the rules of docs/hardware.md. 0 is unknown, or none. */
#pragma once
#include "machine/hardware.h"

/* How data should reach the GPU. */
enum staging {
	STAGING_UNKNOWN = 0,
	STAGING_NONE = 1,     /* there is no GPU */
	STAGING_UNIFIED = 2,  /* it shares the CPU's memory, so copy nothing */
	STAGING_DIRECT = 3,   /* write into VRAM through the resized BAR */
	STAGING_BUFFERED = 4, /* write to a buffer in RAM, and let the GPU copy it */
};

struct budgets {
	enum staging staging;
	uint64_t memory_bytes; /* RAM, or the cgroup's limit if that is less */
	uint64_t host_bytes, staging_bytes, device_bytes, host_visible_bytes;
	uint64_t worker_threads;
	/* wallpath's own: all of the kernel's rings, and all of one process's span buffers. */
	uint64_t rings_bytes, span_buffers_bytes;
};

void budgets_derive(const struct hardware *hardware, struct budgets *out);

/* "none", "unified", "direct", "buffered", or "" if unknown. */
const char *staging_name(enum staging staging);
