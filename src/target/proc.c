#include "target/proc.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "base/units.h"

#include <linux/capability.h>
#include <signal.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/syscall.h>

/* The text after a line's label, or "" if there is no such line. */
static const char *value_of(const char *text, const char *label)
{
	const char *line = strstr(text, label);

	return line ? line + strlen(label) : "";
}

static bool proc_is_ours(void)
{
	char self[16] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	       strtol(self, NULL, 10) == getpid();
}

pid_t proc_number(pid_t pid)
{
	if (proc_is_ours())
		return pid;

	AUTO_CLOSE int fd = pidfd_open(pid, 0);
	char text[512];

	if (fd < 0 || read_small_file(text, sizeof(text), "/proc/self/fdinfo/%d", fd) < 0)
		return 0;
	return (pid_t)MAX(strtol(value_of(text, "\nPid:"), NULL, 10), 0);
}

bool proc_status(pid_t tid, struct proc_status *out)
{
	pid_t number = proc_number(tid);
	char text[8192];

	if (read_small_file(text, sizeof(text), "/proc/%d/status", number) <= 0) {
		/* /proc may hide a thread that exists. */
		*out = (struct proc_status){ .is_leader = tgkill(tid, tid, 0) == 0 };
		return kill(tid, 0) == 0;
	}
	*out = (struct proc_status){
		.is_leader = strtol(value_of(text, "\nTgid:"), NULL, 10) == number,
		.is_zombie = *value_of(text, "\nState:\t") == 'Z',
		.threads = strtol(value_of(text, "\nThreads:"), NULL, 10),
	};
	return true;
}

bool has_capability(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return syscall(SYS_capget, &header, sets) == 0 &&
	       sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

int64_t time_namespace_offset_ns(void)
{
	return time_namespace_offset_of(proc_number(getpid()));
}

int64_t time_namespace_offset_of(pid_t number)
{
	char text[256], *end;

	read_small_file(text, sizeof(text), "/proc/%d/timens_offsets", number);

	int64_t seconds = strtoll(value_of(text, "monotonic"), &end, 10);

	return seconds * (int64_t)NS_PER_S + strtoll(end, NULL, 10);
}
