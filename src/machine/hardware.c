#include "machine/hardware.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

/* What follows "KEY :" in a line, or NULL if the line has another key. */
static const char *value_of(const char *line, const char *key)
{
	size_t length = strlen(key);

	if (strncmp(line, key, length) != 0)
		return NULL;
	line += length + strspn(line + length, " \t");
	return *line == ':' ? line + 1 + strspn(line + 1, " \t") : NULL;
}

/* Reads the first value of `key` or, with no key, the first line. */
static bool read_value(const char *root, const char *file, const char *key, char *text, size_t size)
{
	char path[PATH_MAX], line[4096];
	const char *value = NULL;

	if (snprintf(path, sizeof(path), "%s%s", root, file) >= (int)sizeof(path))
		return false;

	FILE *in = fopen(path, "re");

	if (!in)
		return false;
	while (!value && fgets(line, sizeof(line), in))
		value = key ? value_of(line, key) : line;
	fclose(in);
	if (value)
		snprintf(text, size, "%.*s", (int)strcspn(value, "\n"), value);
	return value;
}

/* Counts the CPUs of a list such as "0-3,8". */
static uint64_t count_cpus(const char *list)
{
	uint64_t count = 0;

	for (char *end;; list = end + 1) {
		unsigned long first = strtoul(list, &end, 10), last = first;

		if (*end == '-')
			last = strtoul(end + 1, &end, 10);
		if (end == list || last < first)
			return 0;
		count += last - first + 1;
		if (*end != ',')
			return *end ? 0 : count;
	}
}

void hardware_discover(const char *root, struct hardware *out)
{
	char text[4096];
	struct utsname system;

	*out = (struct hardware){ 0 };
	read_value(root, "/proc/cpuinfo", "model name", out->cpu_model, sizeof(out->cpu_model));
	if (read_value(root, "/sys/devices/system/cpu/online", NULL, text, sizeof(text)))
		out->logical_cores = count_cpus(text);
	if (read_value(root, "/proc/meminfo", "MemTotal", text, sizeof(text)))
		out->ram_bytes = strtoull(text, NULL, 10) * 1024;

	if (!*root && uname(&system) == 0) {
		snprintf(out->architecture, sizeof(out->architecture), "%s", system.machine);
		snprintf(out->kernel_release, sizeof(out->kernel_release), "%s", system.release);
		return;
	}
	read_value(root, "/proc/sys/kernel/arch", NULL, out->architecture,
		   sizeof(out->architecture));
	read_value(root, "/proc/sys/kernel/osrelease", NULL, out->kernel_release,
		   sizeof(out->kernel_release));
}
