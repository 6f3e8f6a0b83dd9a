#include "target/jit_file.h"

#include "base/file.h"
#include "base/units.h"
#include "target/proc.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <time.h>

enum {
	FILE_MAX_BYTES = 256 << 20,
	CHUNK_BYTES = 16 * PERF_MAP_LINE_BYTES,
	TAIL_BYTES = 256,
	/* A file's times come from a clock that lags by up to a tick. */
	CLOCK_SLACK_NS = 20 * NS_PER_MS,
};

static int64_t ns_of(struct timespec time)
{
	return MIN(MAX(time.tv_sec, 0), UINT32_MAX) * (int64_t)NS_PER_S + time.tv_nsec;
}

/* The last number on a line of /proc/PID/status, or -1. */
static long last_number(const char *status, const char *label)
{
	const char *line = strstr(status, label);

	if (!line)
		return -1;

	const char *tab = memrchr(line, '\t', 1 + strcspn(line + 1, "\n"));

	return tab ? strtol(tab, NULL, 10) : -1;
}

static bool read_start(pid_t number, int64_t *started_ns)
{
	enum {
		FIELDS_AFTER_NAME = 20
	};
	struct timespec wall, boot;
	char text[1024];
	const char *at = read_small_file(text, sizeof(text), "/proc/%d/stat", number) > 0 ?
				 strrchr(text, ')') :
				 NULL;

	for (int i = 0; at && i < FIELDS_AFTER_NAME; i++)
		at = strchr(at + 1, ' ');
	if (!at || clock_gettime(CLOCK_REALTIME, &wall) || clock_gettime(CLOCK_BOOTTIME, &boot))
		return false;
	*started_ns = ns_of(wall) - ns_of(boot) +
		      strtoll(at, NULL, 10) * ((int64_t)NS_PER_S / sysconf(_SC_CLK_TCK));
	return true;
}

void jit_file_open(struct jit_file *file, pid_t pid)
{
	struct open_how how = { .flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	pid_t number = proc_number(pid);
	char text[8192];

	*file = (struct jit_file){ .folder_fd = -1 };
	snprintf(text, sizeof(text), "/proc/%d/root", number);

	AUTO_CLOSE int root_fd = open(text, O_PATH | O_CLOEXEC);

	if (root_fd < 0 || !read_start(number, &file->started_ns) ||
	    read_small_file(text, sizeof(text), "/proc/%d/status", number) <= 0)
		return;
	/* These are the uid that its files get, and its pid in its own namespace. */
	file->owner = (uid_t)last_number(text, "\nUid:");
	snprintf(file->name, sizeof(file->name), "perf-%ld.map", last_number(text, "\nNSpid:"));
	file->folder_fd = (int)syscall(SYS_openat2, root_fd, "/tmp", &how, sizeof(how));
}

static const char *objection(const struct jit_file *file, const struct stat *status)
{
	if (!S_ISREG(status->st_mode))
		return "is not a regular file";
	if (status->st_uid && status->st_uid != file->owner)
		return "belongs to neither the process's user nor root";
	/* Anyone may be able to link to a file of root's that they cannot read. */
	if (status->st_nlink > 1)
		return "has other hard links";
	if (ns_of(status->st_mtim) + CLOCK_SLACK_NS < file->started_ns)
		return "is older than the process";
	return status->st_size > FILE_MAX_BYTES ? "is larger than 256 MiB" : NULL;
}

static uint64_t hash_tail(int fd, uint64_t end)
{
	char tail[TAIL_BYTES];
	size_t size = MIN(end, sizeof(tail));

	return size && read_at(fd, tail, size, end - size) == (ssize_t)size ?
		       hash_bytes(tail, size) :
		       0;
}

/* A last line that has no end yet is left for the next time. False if the map is full. */
static bool read_lines(struct jit_file *file, int fd)
{
	char chunk[CHUNK_BYTES];
	bool is_mid_line = false;

	for (uint64_t at = file->offset; at < (uint64_t)file->seen.st_size;) {
		ssize_t size = read_at(fd, chunk, sizeof(chunk), at);
		char *line = chunk, *end;

		while (size > 0 && (end = memchr(line, '\n', (size_t)(chunk + size - line)))) {
			line[MIN(end - line, PERF_MAP_LINE_BYTES)] = '\0';
			if (!is_mid_line && !perf_map_add(&file->map, line))
				return false;
			is_mid_line = false;
			line = end + 1;
			file->offset = at + (uint64_t)(line - chunk);
		}
		if (size < (ssize_t)sizeof(chunk))
			break;
		is_mid_line = line == chunk;
		at = is_mid_line ? at + sizeof(chunk) : file->offset;
	}
	file->tail_hash = hash_tail(fd, file->offset);
	return true;
}

static enum jit_change start_over(struct jit_file *file)
{
	perf_map_free(&file->map);
	file->offset = file->tail_hash = 0;
	return JIT_REPLACED;
}

enum jit_change jit_file_refresh(struct jit_file *file)
{
	/* The target chooses what is there, so nothing but a regular file is ever really opened. */
	AUTO_CLOSE int path_fd = file->folder_fd < 0 ? -1 :
						       openat(file->folder_fd, file->name,
							      O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat before = file->seen;
	char link[64];

	if (path_fd < 0 || fstat(path_fd, &file->seen) ||
	    (before.st_ino == file->seen.st_ino && before.st_size == file->seen.st_size &&
	     ns_of(before.st_ctim) == ns_of(file->seen.st_ctim)))
		return JIT_UNCHANGED;
	file->refusal = objection(file, &file->seen);
	if (file->refusal)
		return start_over(file);
	snprintf(link, sizeof(link), "/proc/self/fd/%d", path_fd);

	AUTO_CLOSE int fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	enum jit_change change = JIT_GREW;

	if (fd < 0) {
		file->refusal = "cannot be read";
		return start_over(file);
	}
	if (before.st_ino != file->seen.st_ino || hash_tail(fd, file->offset) != file->tail_hash)
		change = start_over(file);
	if (read_lines(file, fd))
		return change;
	/* The entries that did not fit may replace those that did. */
	file->refusal = "has too many entries";
	close_fd(&file->folder_fd);
	return start_over(file);
}

void jit_file_close(struct jit_file *file)
{
	close_fd(&file->folder_fd);
	perf_map_free(&file->map);
}
