#include "record/output.h"

#include "base/cleanup.h"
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
	if (exists && S_ISCHR(status.st_mode)) {
		output->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY);
		return output->fd < 0 ? refuse(error_from_errno("cannot write %s", path)) : NULL;
	}
	/* A link is moved aside like a file and never followed, as root may be writing in a shared
	 * folder. */
	if (exists && stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return refuse(
			error_new("cannot write %s: it is %s", path,
				  S_ISDIR(status.st_mode) ? "a directory" : "not a regular file"));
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
