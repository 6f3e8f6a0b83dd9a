#include "record/supervisor.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

static void add_unless_ignored(sigset_t *set, int signal)
{
	struct sigaction action;

	if (sigaction(signal, NULL, &action) || action.sa_handler != SIG_IGN)
		sigaddset(set, signal);
}

/* Each binary and each CPU takes descriptors. The command keeps the limit that it was given. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

struct error *supervisor_start(struct supervisor *supervisor, const struct target_spec *spec,
			       bool as_root)
{
	sigset_t watched;

	*supervisor = (struct supervisor){
		.command = { .channel = -1, .status = STATUS_WALLPATH_FAILED },
		.has_command = spec->kind == TARGET_COMMAND,
	};
	sigemptyset(&watched);
	sigaddset(&watched, SIGCHLD);
	sigaddset(&watched, SIGINT);
	sigaddset(&watched, SIGTERM);
	add_unless_ignored(&watched, SIGHUP);
	sigprocmask(SIG_BLOCK, &watched, &supervisor->original_mask);
	supervisor->signal_fd = signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
	if (supervisor->signal_fd < 0)
		return error_from_errno("cannot watch for signals");
	if (supervisor->has_command)
		TRY(command_prepare(&supervisor->command, spec->command, as_root,
				    &supervisor->original_mask));
	/* A file size limit must be an error, like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	raise_descriptor_limit();
	return NULL;
}

enum stop_reason supervisor_poll(struct supervisor *supervisor)
{
	struct signalfd_siginfo info;

	while (read(supervisor->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD)
			continue;
		supervisor->interruptions++;
		supervisor->last_signal = (int)info.ssi_signo;
		/* The terminal's Ctrl-C has reached the command already. */
		if (supervisor->command.pid && info.ssi_code != SI_KERNEL)
			kill(supervisor->command.pid, supervisor->last_signal);
	}
	if (supervisor->interruptions)
		return STOP_SIGNAL;
	return supervisor->has_command && command_has_ended(&supervisor->command) ?
		       STOP_TARGET_ENDED :
		       0;
}

bool supervisor_await(struct supervisor *supervisor, int timeout_ms)
{
	struct pollfd signals = { .fd = supervisor->signal_fd, .events = POLLIN };

	while (!command_has_ended(&supervisor->command)) {
		if (supervisor->interruptions > 1) {
			supervisor->command.status = 128 + supervisor->last_signal;
			return true;
		}
		if (!poll(&signals, 1, timeout_ms))
			return false;
		supervisor_poll(supervisor);
	}
	return true;
}

void supervisor_close(struct supervisor *supervisor)
{
	command_abandon(&supervisor->command);
	if (supervisor->signal_fd >= 0)
		supervisor_poll(supervisor);
	close_fd(&supervisor->signal_fd);
	sigprocmask(SIG_SETMASK, &supervisor->original_mask, NULL);
}
