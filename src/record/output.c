#include "record/output.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "record/user.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

struct old_path {
	char text[PATH_MAX + sizeof(".old")];
};

static struct old_path old_path_of(const char *path)
{
	struct old_path old;

	snprintf(old.text, sizeof(old.text), "%s.old", path);
	return old;
}

static struct error *refuse(struct error *err)
{
	return error_hint(err, "choose another file with -o");
}

struct error *output_create(struct output *output, const char *path)
{
	struct stat status;
	bool exists = lstat(path, &status) == 0;

	*output = (struct output){ .path = path, .fd = -1 };
	if (text_equal(path, "-"))
		return refuse(error_new("a recording cannot go to standard output"));
	/* A recording that is not to be kept must still be read back once. */
	if (text_equal(path, "/dev/null"))
		output->fd = open(secure_getenv("TMPDIR") ? secure_getenv("TMPDIR") : "/tmp",
				  O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	if (exists && S_ISCHR(status.st_mode)) {
		if (output->fd < 0)
			output->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY);
		return output->fd < 0 ? refuse(error_from_errno("cannot write %s", path)) : NULL;
	}
	/* A link is never followed, as root may be writing in a shared folder. */
	if (exists && !S_ISREG(status.st_mode))
		return refuse(error_new("cannot write %s: it is %s", path,
					S_ISDIR(status.st_mode) ? "a directory" :
					S_ISLNK(status.st_mode) ? "a symbolic link" :
								  "not a regular file"));
	if (exists && rename(path, old_path_of(path).text))
		return refuse(error_from_errno("cannot keep %s as %s.old", path, path));
	output->kept_old = exists;
	output->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (output->fd < 0)
		return refuse(error_from_errno("cannot write %s", path));
	output->is_new = true;
	give_to_calling_user(output->fd);
	return NULL;
}

void output_undo(struct output *output)
{
	if (output->kept_old)
		rename(old_path_of(output->path).text, output->path);
	else if (output->is_new)
		unlink(output->path);
	output->is_new = output->kept_old = false;
}
