#include "record/command.h"

#include "base/cleanup.h"
#include "record/user.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* The child answers with 0, an errno value from exec, or the negative of one from changing user. */
static bool tell(int channel, int code)
{
	return send(channel, &code, sizeof(code), MSG_NOSIGNAL) == sizeof(code);
}

static bool hear(int channel, int *code)
{
	return TEMP_FAILURE_RETRY(recv(channel, code, sizeof(*code), MSG_WAITALL)) == sizeof(*code);
}

static int check_file(const char *path)
{
	struct stat status;

	if (stat(path, &status) || access(path, X_OK))
		return errno;
	return S_ISDIR(status.st_mode) ? EISDIR : 0;
}

/* Foresees what execvp() will say, so that a mistyped command replaces no recording. */
static int check_program(const char *name)
{
	const char *folders = getenv("PATH");
	char path[PATH_MAX];
	int outcome = ENOENT;

	if (strchr(name, '/'))
		return check_file(name);
	for (const char *at = folders ? folders : "/bin:/usr/bin"; *name; at++) {
		int length = (int)strcspn(at, ":");

		snprintf(path, sizeof(path), "%.*s%s%s", length, at, length ? "/" : "", name);

		int code = check_file(path);

		if (!code)
			return 0;
		if (code == EACCES && access(path, F_OK) == 0)
			outcome = code;
		at += length;
		if (!*at)
			break;
	}
	return outcome;
}

static _Noreturn void run_child(int channel, char **arguments, bool as_root, const sigset_t *mask)
{
	struct calling_user user;
	int code = !as_root && find_calling_user(&user) && !become_user(&user) ? -errno : 0;

	if (!code)
		code = check_program(arguments[0]);
	if (tell(channel, code) && !code && hear(channel, &code)) {
		sigprocmask(SIG_SETMASK, mask, NULL);
		execvp(arguments[0], arguments);
		tell(channel, errno);
	}
	_exit(STATUS_WALLPATH_FAILED);
}

static struct error *explain(struct command *command, int code)
{
	command->is_released = false;
	command_abandon(command);
	if (code < 0)
		return error_hint(error_from_code(-code, "cannot become the user who called sudo"),
				  "--as-root runs the command as root");
	command->status = code == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
	if (code != ENOENT)
		return error_hint(error_from_code(code, "cannot run %s", command->name),
				  "check that it is a program, and that the user may execute it");
	if (strchr(command->name, '/'))
		return error_hint(error_from_code(code, "cannot run %s", command->name),
				  "check the path, and a script's #! line");
	return error_hint(error_new("cannot run %s: command not found", command->name),
			  "check the name, or give its path: sudo has a PATH of its own");
}

struct error *command_prepare(struct command *command, char **arguments, bool as_root,
			      const sigset_t *mask)
{
	int ends[2], code = EIO;

	*command = (struct command){ .name = arguments[0],
				     .channel = -1,
				     .status = STATUS_WALLPATH_FAILED };
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_from_errno("cannot start %s", command->name);

	pid_t pid = fork();

	if (!pid) {
		close(ends[0]);
		run_child(ends[1], arguments, as_root, mask);
	}
	command->channel = ends[0];
	command->pid = MAX(pid, 0);

	struct error *err = pid < 0 ? error_from_errno("cannot start %s", command->name) : NULL;

	close(ends[1]);
	TRY(err);
	/* If the caller ignored SIGCHLD, the kernel would discard the command's status. */
	signal(SIGCHLD, SIG_DFL);
	return hear(command->channel, &code) && !code ? NULL : explain(command, code);
}

struct error *command_release(struct command *command)
{
	int code = ESRCH;

	command->is_released = true;
	/* A successful exec closes the channel without a word. */
	if (!tell(command->channel, 0) || hear(command->channel, &code))
		return explain(command, code);
	close_fd(&command->channel);
	return NULL;
}

bool command_has_ended(struct command *command)
{
	int status;

	if (command->pid && waitpid(command->pid, &status, WNOHANG) == command->pid) {
		command->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
		command->pid = 0;
	}
	return !command->pid;
}

void command_abandon(struct command *command)
{
	close_fd(&command->channel);
	if (!command->pid || command->is_released)
		return;
	waitpid(command->pid, NULL, 0);
	command->pid = 0;
}
