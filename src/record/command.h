/* The command that wallpath starts: forked early, and held until everything is ready to watch it.
 */
#pragma once
#include "base/error.h"

#include <signal.h>
#include <sys/types.h>

enum {
	STATUS_WALLPATH_FAILED = 125,
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
};

struct command {
	const char *name;
	pid_t pid; /* 0 if it was never started, or has been waited for */
	int channel;
	bool is_released;
	int status; /* as a shell gives it; also set if it could not be run */
};

/*
 * Forks, becomes the calling user unless `as_root`, and checks that the program can be found. Call
 * it before any thread exists. The command gets `mask` as its blocked signals.
 */
struct error *command_prepare(struct command *command, char **arguments, bool as_root,
			      const sigset_t *mask);

/* Lets it exec. */
struct error *command_release(struct command *command);

/* Whether it has ended; `status` is then set. Does not wait. */
bool command_has_ended(struct command *command);

/* Ends a command that was never released. One that runs is left alone. */
void command_abandon(struct command *command);
