/* A source of events. Adding one takes a folder here and a line in collectors.c. */
#pragma once
#include "collect/functions/site.h"
#include "collect/syscalls/selection.h"
#include "target/target.h"
#include "wire/client.h"

struct collect_options {
	uint32_t sample_hz;	      /* 0 for no samples */
	uint32_t requested;	      /* see collect_request() */
	struct client_settings spans; /* these override each program's own */
	struct function_list functions;
	char *counters; /* the events to count, or NULL for the usual ones */
	struct syscall_selection syscalls;
};

struct collector {
	const char *name;
	bool is_optional;   /* if it cannot start, the recording goes on without it */
	bool is_on_request; /* it runs only if asked for, by the flag of its name or by a view */
	enum record_source source; /* of the records that `drain` takes */

	/* Says why it cannot work here, or with these options. May be NULL. */
	struct error *(*probe)(const struct collect_options *options);
	/* Loads and attaches. `close` gets whatever it left in `*state`, even after a failure. */
	struct error *(*open)(struct target *target, const struct collect_options *options,
			      void **state);
	/* Emits its settings, before any of its records. May be NULL. */
	struct error *(*describe)(void *state, uint64_t time_ns);
	/* Starts, just before the target does. The pid is a held command's, or 0. May be NULL. */
	struct error *(*begin)(void *state, pid_t command_pid);
	/* Turns one of its records into events. NULL if it sends only the target's kinds. */
	struct error *(*drain)(void *state, const struct record_header *record, uint64_t time_ns);
	/* Emits what does not come as records, after each drain of those. May be NULL. */
	struct error *(*poll)(void *state, uint64_t until_ns);
	/* Sends its last records, just before the capture ends. May be NULL. */
	struct error *(*finish)(void *state);
	void (*close)(void *state);
};

/* Ends with NULL. */
extern const struct collector *const collectors[];

/* Asks for a collector that runs only on request. */
void collect_request(struct collect_options *options, const char *name);
bool collect_is_requested(const struct collect_options *options, const char *name);
