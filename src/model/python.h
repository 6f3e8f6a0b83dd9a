/* What Python's frames and its GIL say about waits. */
#pragma once
#include "base/array.h"
#include "base/set.h"
#include "model/stacks.h"
#include "wire/schema.h"

struct gil_sighting {
	uint64_t time_ns;
	uint32_t holder; /* the latest thread to take it, or 0 */
};

struct gil {
	uint64_t address, size;
	ARRAY(struct gil_sighting) sightings;
};

struct gils {
	ARRAY(struct gil) list;
	struct map by_process;
};

struct model;

struct error *add_gil(struct model *model, uint64_t time_ns, const struct event_gil *event);

/*
 * Corrects the kinds of Python's waits. A thread that waits for the GIL times out every few
 * milliseconds, to ask for it: each such wait is given the holder as its waker.
 */
struct error *explain_python_waits(struct model *model);

/* For a thread that has waited for the GIL. */
uint64_t gil_address(const struct model *model, uint32_t thread);

/* Whether a file is one of the standard library's that only wait on a caller's behalf. */
bool python_file_is_runtime(const char *path);

void gils_free(struct gils *gils);
