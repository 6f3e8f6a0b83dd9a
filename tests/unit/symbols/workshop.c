#include "workshop.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <sys/wait.h>

static bool succeeds(char *command)
{
	char program[] = "/bin/sh", flag[] = "-ec";
	char *arguments[] = { program, flag, command, NULL };
	pid_t child;
	int status;

	return posix_spawn(&child, program, NULL, NULL, arguments, environ) == 0 &&
	       waitpid(child, &status, 0) == child && status == 0;
}

void shell(const char *format, ...)
{
	char command[4096];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(command, sizeof(command), format, arguments);
	va_end(arguments);
	if (!succeeds(command))
		fail_msg("failed: %s", command);
}

void need_program(const char *name)
{
	char command[256];

	snprintf(command, sizeof(command), "%s --version >/dev/null 2>&1", name);
	if (!succeeds(command))
		skip();
}

int workshop_enter(void **state)
{
	char folder[] = "/tmp/wallpath-symbols-XXXXXX";

	if (!mkdtemp(folder) || chdir(folder) < 0)
		return -1;
	*state = strdup(folder);
	return setenv("F", FIXTURES, 1);
}

int workshop_leave(void **state)
{
	AUTO_FREE char *folder = *state;

	shell("rm -r %s", folder);
	return chdir("/");
}

struct binary *open_binary(const char *path, int root_fd)
{
	char full[PATH_MAX];
	struct binary *binary;

	assert_non_null(realpath(path, full));
	assert_ok(binary_open(open(full, O_RDONLY | O_CLOEXEC), full, root_fd, &binary));
	return binary;
}
