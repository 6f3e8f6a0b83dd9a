#include "collect/spans/memory.h"

#include "base/text.h"
#include "target/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#define MAPPED_NAME " /memfd:" CLIENT_MEMFD_NAME " (deleted)\n"

static struct error *keep(struct span_files *files, const char *path)
{
	int fd = open(path, O_PATH | O_CLOEXEC);

	if (fd >= 0)
		files->fds[files->count++] = fd;
	else if (errno != ENOENT && errno != ESRCH)
		return error_hint(error_from_errno("cannot open %s", path),
				  "run as root, or with CAP_SYS_PTRACE and CAP_CHECKPOINT_RESTORE");
	return NULL;
}

struct error *span_files_find(pid_t pid, int fd, struct span_files *out)
{
	char path[96], line[PATH_MAX + 256];
	pid_t number = proc_number(pid);

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", number, fd);
	if (fd >= 0)
		TRY(keep(out, path));
	if (out->count && span_file_inode(out->fds[0]))
		return NULL;
	snprintf(path, sizeof(path), "/proc/%d/maps", number);

	AUTO_FCLOSE FILE *maps = fopen(path, "re");

	/* "START-END PERMISSIONS OFFSET ...": each file has one or two mappings from its start. */
	while (maps && out->count < COUNT_OF(out->fds) && fgets(line, sizeof(line), maps)) {
		if (!strstr(line, MAPPED_NAME) || !strstr(line, " rw-s 00000000 "))
			continue;

		char *at;
		unsigned long start = strtoul(line, &at, 16), end = strtoul(at + 1, NULL, 16);

		snprintf(path, sizeof(path), "/proc/%d/map_files/%lx-%lx", number, start, end);
		TRY(keep(out, path));
	}
	return NULL;
}

void span_files_close(struct span_files *files)
{
	while (files->count)
		close(files->fds[--files->count]);
}

uint64_t span_file_inode(int path_fd)
{
	AUTO_CLOSE int own_fd = memfd_create("wallpath", MFD_CLOEXEC);
	struct statx theirs;
	struct stat own;

	if (own_fd < 0 || fstat(own_fd, &own) ||
	    statx(path_fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &theirs))
		return 0;
	return makedev(theirs.stx_dev_major, theirs.stx_dev_minor) == own.st_dev ? theirs.stx_ino :
										   0;
}

struct error *span_memory_map(int path_fd, struct span_memory *out)
{
	char path[64];
	struct stat status;
	uint64_t magic = 0;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", path_fd);

	/* Without O_NONBLOCK, a lease could hold the recorder up. */
	AUTO_CLOSE int fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	int seals = fd < 0 ? -1 : fcntl(fd, F_GET_SEALS);

	if (seals < 0 || fstat(fd, &status))
		return error_from_errno("cannot open its buffers");
	if (!(seals & F_SEAL_SHRINK) || status.st_size < (off_t)sizeof(struct client_memory) ||
	    status.st_size > CLIENT_MEMORY_BYTES)
		return error_new("its buffers are not sealed at a valid size");
	if (pread(fd, &magic, sizeof(magic), offsetof(struct client_memory, magic)) < 0 ||
	    magic != CLIENT_MAGIC)
		return error_hint(error_new("its buffers have an unknown layout"),
				  "use a libwallpath of this wallpath's version");
	if (flock(fd, LOCK_EX | LOCK_NB))
		return error_hint(error_new("another recorder is taking them"),
				  "stop that recorder first");

	/* The mapping keeps the open file, and so the lock. */
	void *start = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (start == MAP_FAILED)
		return error_from_errno("cannot map its buffers");
	madvise(start, (size_t)status.st_size, MADV_DONTDUMP);
	madvise(start, (size_t)status.st_size, MADV_DONTFORK);
	*out = (struct span_memory){ start, (size_t)status.st_size };
	return NULL;
}

static ino_t namespace_of(pid_t number, const char *name)
{
	char path[64];
	struct stat status;

	snprintf(path, sizeof(path), "/proc/%d/ns/%s", number, name);
	return stat(path, &status) ? 0 : status.st_ino;
}

int64_t span_clock_offset_ns(pid_t pid)
{
	pid_t number = proc_number(pid);

	/* /proc gives the offset of a process's future children, which unshare() makes another. */
	if (namespace_of(number, "time") != namespace_of(number, "time_for_children"))
		return time_namespace_offset_ns();
	return time_namespace_offset_of(number);
}
