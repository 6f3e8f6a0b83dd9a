/* A source of events. Adding one takes a folder here and a line in collectors.c. */
#pragma once
#include "target/target.h"

struct collect_options {
	uint32_t sample_hz; /* 0 for no samples */
};

struct collector {
	const char *name;
	bool is_optional;	   /* if it cannot start, the recording goes on without it */
	enum record_source source; /* of the records that `drain` takes */

	/* Says why it cannot work here, or with these options. May be NULL. */
	struct error *(*probe)(const struct collect_options *options);
	/* Loads and attaches. `close` gets whatever it left in `*state`, even after a failure. */
	struct error *(*open)(struct target *target, const struct collect_options *options,
			      void **state);
	/* Turns one of its records into events. NULL if it sends only the target's kinds. */
	struct error *(*drain)(void *state, const struct record_header *record, uint64_t time_ns);
	void (*close)(void *state);
};

/* Ends with NULL. */
extern const struct collector *const collectors[];
