/* The threads that a summed row came from, and what to call them. */
#pragma once
#include "model/model.h"

struct cast {
	uint32_t thread; /* the one with the largest part */
	uint32_t threads, processes;
	bool shares_name;
};

/* Keeps count for any number of casts, each known by a number of the caller's. */
struct roster {
	struct map ns_by_thread, processes;
};

struct error *cast_add(struct roster *roster, uint32_t number, struct cast *cast,
		       const struct model *model, uint32_t thread, uint64_t ns);

void roster_free(struct roster *roster);

/*
 * "cc1 (48 processes)" or "worker (8 threads)". With `identify`, one thread gets its pid, or its
 * tid if it is not its process's main one. NULL without memory.
 */
const char *cast_text(struct strings *texts, const struct model *model, const struct cast *cast,
		      bool identify);
