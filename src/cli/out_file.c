#include "cli/out_file.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "base/units.h"
#include "record/user.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>

static bool is_same_inode(const char *a, const char *b)
{
	struct stat first, second;

	return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

bool is_same_file(const char *a, const char *b)
{
	AUTO_FREE char *a_copy = strdup(a), *b_copy = strdup(b);

	return is_same_inode(a, b) ||
	       (a_copy && b_copy && text_equal(path_basename(a), path_basename(b)) &&
		is_same_inode(dirname(a_copy), dirname(b_copy)));
}

static struct error *attach_stream(struct out_file *file, int fd)
{
	AUTO_CLOSE int owned = fd;

	file->stream = owned < 0 ? NULL : fdopen(owned, "w");
	if (!file->stream)
		return error_from_errno("cannot write %s", file->path);
	take_fd(&owned);
	return NULL;
}

struct error *out_file_adopt(struct out_file *file, int fd, const char *name)
{
	*file = (struct out_file){ .path = name };
	return attach_stream(file, fcntl(fd, F_DUPFD_CLOEXEC, 3));
}

static struct short_text link_to(int fd)
{
	struct short_text link;

	snprintf(link.text, sizeof(link.text), "/proc/self/fd/%d", fd);
	return link;
}

/* Even a kill leaves nothing of a file that has no name. -1 where there can be none. */
static int open_nameless(const char *path)
{
	AUTO_FREE char *copy = strdup(path);
	AUTO_CLOSE int fd = copy ? open(dirname(copy), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) : -1;
	size_t length = strlen(path_basename(path));

	/* A name that cannot be given later is to fail now. */
	if (fd < 0 || !length || length > NAME_MAX - sizeof(".XXXXXX") ||
	    access(link_to(fd).text, F_OK))
		return -1;
	return take_fd(&fd);
}

/* A link cannot replace a file, so the name is a temporary one. */
static bool give_name(struct out_file *file)
{
	for (;;) {
		char *name;

		if (asprintf(&name, "%s.%06x", file->path,
			     (unsigned int)monotonic_ns() & 0xffffff) < 0)
			return false;
		if (linkat(AT_FDCWD, link_to(fileno(file->stream)).text, AT_FDCWD, name,
			   AT_SYMLINK_FOLLOW) == 0) {
			file->temporary = name;
			return true;
		}
		free(name);
		if (errno != EEXIST)
			return false;
	}
}

static struct error *open_temporary(struct out_file *file)
{
	mode_t mask = umask(0);
	char *name;

	umask(mask);

	int fd = open_nameless(file->path);

	if (fd >= 0) {
		file->is_nameless = true;
		give_to_calling_user(fd);
		return attach_stream(file, fd);
	}
	TRY_ALLOC(asprintf(&name, "%s.XXXXXX", file->path) >= 0);
	fd = mkostemp(name, O_CLOEXEC);
	if (fd < 0) {
		struct error *err = error_from_errno("cannot write %s", file->path);

		free(name);
		return error_hint(
			err, "choose a file in a folder that exists and that you may write to");
	}
	file->temporary = name;
	fchmod(fd, 0666 & ~mask);
	give_to_calling_user(fd);
	return attach_stream(file, fd);
}

struct error *out_file_check(const char *path, const char *protected_path)
{
	if (protected_path && is_same_file(path, protected_path))
		return error_hint(error_new("%s is the recording itself", path),
				  "choose another name for the output");
	return NULL;
}

struct error *out_file_open(struct out_file *file, const char *path, const char *protected_path)
{
	struct stat status;

	if (text_equal(path, "-") || text_equal(path, "/dev/stdout"))
		return out_file_adopt(file, STDOUT_FILENO, "standard output");
	if (text_equal(path, "/dev/stderr"))
		return out_file_adopt(file, STDERR_FILENO, "standard error");
	*file = (struct out_file){ .path = path };
	if (text_starts_with(path, "/dev/fd/"))
		return attach_stream(file, open(path, O_WRONLY | O_APPEND | O_CLOEXEC));
	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		return error_hint(error_new("cannot write %s: it is a directory", path),
				  "name a file in it");
	if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
		return attach_stream(file,
				     open(path, O_WRONLY | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC));
	TRY(out_file_check(path, protected_path));
	return open_temporary(file);
}

struct error *out_file_commit(struct out_file *file)
{
	if (!file->stream)
		return NULL;

	if (file->is_nameless && (fflush(file->stream) || !give_name(file)))
		return error_from_errno("cannot write %s", file->path);

	bool had_failed = ferror(file->stream);

	errno = EIO;
	if (fclose(take_pointer(&file->stream)) || had_failed ||
	    (file->temporary && rename(file->temporary, file->path)))
		return error_from_errno("cannot write %s", file->path);
	free(take_pointer(&file->temporary));
	return NULL;
}

void out_file_close(struct out_file *file)
{
	if (file->stream)
		fclose(take_pointer(&file->stream));
	if (file->temporary)
		unlink(file->temporary);
	free(take_pointer(&file->temporary));
}
