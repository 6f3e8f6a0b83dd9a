#include "base/file.h"

#include "base/cleanup.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>

bool write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count =
			TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));

		if (count < 0)
			return false;
		done += (size_t)count;
	}
	return true;
}

ssize_t read_at(int fd, void *data, size_t size, uint64_t offset)
{
	size_t done = 0;

	while (done < size) {
		ssize_t count = TEMP_FAILURE_RETRY(
			pread(fd, (char *)data + done, size - done, (off_t)(offset + done)));

		if (count < 0)
			return -1;
		if (!count)
			break;
		done += (size_t)count;
	}
	return (ssize_t)done;
}

ssize_t read_small_file(char *text, size_t size, const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, path_format);
	vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	ssize_t count = fd < 0 ? -1 : read_at(fd, text, size - 1, 0);

	text[count < 0 ? 0 : count] = '\0';
	return count;
}
