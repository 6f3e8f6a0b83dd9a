/* Decides when a capture ends: it watches for signals, and runs the command if there is one. */
#pragma once
#include "record/command.h"
#include "target/spec.h"

struct supervisor {
	struct command command;
	bool has_command;
	int signal_fd; /* readable when supervisor_poll() has news */
	unsigned int interruptions;
	int last_signal;
	sigset_t original_mask;
};

/* Blocks the signals that end a capture, and prepares the command. No thread may exist yet. */
struct error *supervisor_start(struct supervisor *supervisor, const struct target_spec *spec,
			       bool as_root);

/* The reason to stop, or 0. A signal that was sent to wallpath alone is passed on to the command.
 */
enum stop_reason supervisor_poll(struct supervisor *supervisor);

/* Waits up to `timeout_ms`, or -1 for ever, for the command to end. A second Ctrl-C gives up. */
bool supervisor_await(struct supervisor *supervisor, int timeout_ms);

/* Lets signals take their course again, for the analysis after a capture with no command. */
void supervisor_close(struct supervisor *supervisor);
