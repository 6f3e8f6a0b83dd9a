/* A SQLite file. SQLite cannot write to a stream, so it is built in a nameless file and copied. */
#include "export/database.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
	COPY_BYTES = 1 << 12
};

static struct error *open_scratch(struct database *database, int *fd)
{
	const char *folder = getenv("TMPDIR");
	AUTO_FREE char *path = NULL;

	folder = folder && *folder ? folder : "/var/tmp";
	/* A name that starts with "file:" would be read as a URI. */
	if (asprintf(&path, "%s%s/wallpath-XXXXXX", *folder == '/' ? "" : "./", folder) < 0) {
		path = NULL;
		return error_no_memory();
	}
	*fd = mkostemp(path, O_CLOEXEC);
	if (*fd < 0)
		return error_hint(error_from_errno("cannot build the database in %s", folder),
				  "set TMPDIR to a folder that you may write to");

	struct error *err = database_open(database, path);

	unlink(path);
	return err;
}

static struct error *copy_out(int fd, FILE *out, struct progress *progress)
{
	char block[COPY_BYTES];
	struct stat status;
	ssize_t size;

	progress_begin(progress, "writing the database",
		       fstat(fd, &status) ? 0 : (uint64_t)status.st_size / sizeof(block));
	while ((size = read(fd, block, sizeof(block))) > 0) {
		TRY(export_write(out, block, (size_t)size));
		progress_step(progress);
	}
	return size ? error_from_errno("cannot read the database back") : NULL;
}

static struct error *write_sqlite(const struct export_request *request, FILE *out)
{
	AUTO_CLOSE int fd = -1;
	CLEANUP(database_close) struct database database = { 0 };

	TRY(open_scratch(&database, &fd));
	TRY(database_fill(&database, request, NULL));
	database_close(&database);
	return copy_out(fd, out, request->progress);
}

const struct format sqlite_format = {
	.name = "sqlite",
	.summary = "every table and event, as a SQLite database",
	.write = write_sqlite,
	.is_binary = true,
};
