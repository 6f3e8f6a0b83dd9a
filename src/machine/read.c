#include "machine/read.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* What follows "KEY :" in a line, or NULL if the line has another key. */
static const char *value_of(const char *line, const char *key)
{
	size_t length = strlen(key);

	if (strncmp(line, key, length) != 0)
		return NULL;
	line += length + strspn(line + length, " \t");
	return *line == ':' ? line + 1 + strspn(line + 1, " \t") : NULL;
}

FILE *machine_open(const char *folder, const char *file)
{
	char path[PATH_MAX];

	if (snprintf(path, sizeof(path), "%s%s", folder, file) >= (int)sizeof(path))
		return NULL;
	return fopen(path, "re");
}

bool machine_read_text(const char *folder, const char *file, const char *key, char *text,
		       size_t size)
{
	FILE *in = machine_open(folder, file);
	const char *value = NULL;
	char line[4096];

	if (!in)
		return false;
	while (!value && fgets(line, sizeof(line), in))
		value = key ? value_of(line, key) : line;
	fclose(in);
	if (value)
		snprintf(text, size, "%.*s", (int)strcspn(value, "\r\n"), value);
	return value;
}

uint64_t machine_read_number(const char *folder, const char *file)
{
	char text[32];

	if (!machine_read_text(folder, file, NULL, text, sizeof(text)) || text[0] == '-')
		return 0;
	return strtoull(text, NULL, 0);
}
