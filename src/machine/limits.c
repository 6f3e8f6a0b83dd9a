/* The limits of this process's cgroups, in either version of the hierarchy. */
#include "machine/read.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Version 1 spells "no limit" as a number near 2^63. */
#define NO_LIMIT (1ULL << 60)

static void tighten(uint64_t *limit, uint64_t value)
{
	if (value && value < NO_LIMIT && (!*limit || value < *limit))
		*limit = value;
}

static void tighten_cpu(struct hardware *out, uint64_t quota_us, uint64_t period_us)
{
	if (period_us && quota_us < NO_LIMIT / 1000)
		tighten(&out->cpu_limit_millicores, quota_us * 1000 / period_us);
}

static void read_unified(const char *folder, struct hardware *out)
{
	char text[64], *period;

	tighten(&out->memory_limit_bytes, machine_read_number(folder, "/memory.max"));
	tighten(&out->memory_limit_bytes, machine_read_number(folder, "/memory.high"));
	if (machine_read_text(folder, "/cpu.max", NULL, text, sizeof(text))) {
		uint64_t quota_us = strtoull(text, &period, 10);

		tighten_cpu(out, quota_us, strtoull(period, NULL, 10));
	}
}

static void read_memory(const char *folder, struct hardware *out)
{
	tighten(&out->memory_limit_bytes, machine_read_number(folder, "/memory.limit_in_bytes"));
}

static void read_cpu(const char *folder, struct hardware *out)
{
	tighten_cpu(out, machine_read_number(folder, "/cpu.cfs_quota_us"),
		    machine_read_number(folder, "/cpu.cfs_period_us"));
}

static const struct hierarchy {
	const char *type, *controller;
	void (*read)(const char *folder, struct hardware *out);
} hierarchies[] = {
	{ "cgroup2", "", read_unified },
	{ "cgroup", "memory", read_memory },
	{ "cgroup", "cpu", read_cpu },
	{ 0 },
};

/* An empty list has the empty word. */
static bool list_has(char *list, const char *word)
{
	for (const char *item; (item = strsep(&list, ","));)
		if (strcmp(item, word) == 0)
			return true;
	return false;
}

/* Lines read "ID:CONTROLLERS:PATH". */
static bool find_cgroup(const char *root, const struct hierarchy *hierarchy, char path[PATH_MAX])
{
	FILE *in = machine_open(root, "/proc/self/cgroup");
	char line[PATH_MAX];
	bool found = false;

	if (!in)
		return false;
	while (!found && fgets(line, sizeof(line), in)) {
		char *rest = line;

		strsep(&rest, ":");

		char *controllers = strsep(&rest, ":");

		found = rest && list_has(controllers, hierarchy->controller);
		if (found)
			snprintf(path, PATH_MAX, "%.*s", (int)strcspn(rest, "\n"), rest);
	}
	fclose(in);
	return found;
}

static char *skip_words(char **line, int count)
{
	while (count--)
		strsep(line, " \n");
	return strsep(line, " \n");
}

/* A line of mountinfo reads "ID PARENT DEVICE TOP PLACE ... - TYPE SOURCE OPTIONS". */
static void read_mount(const char *root, const struct hierarchy *hierarchy, const char *cgroup,
		       char *line, struct hardware *out)
{
	char *tail = strstr(line, " - "), folder[PATH_MAX];
	const char *type = skip_words(&tail, 2);
	char *options = skip_words(&tail, 1);
	const char *top = skip_words(&line, 3), *place = skip_words(&line, 0);

	if (!options || !place || strcmp(type, hierarchy->type) != 0 ||
	    (*hierarchy->controller && !list_has(options, hierarchy->controller)))
		return;

	/* A container may have mounted only its own part of the hierarchy. */
	size_t hidden = strcmp(top, "/") == 0 ? 0 : strlen(top);
	size_t mount_length = strlen(root) + strlen(place);

	if (strncmp(cgroup, top, hidden) != 0 || (cgroup[hidden] && cgroup[hidden] != '/') ||
	    snprintf(folder, sizeof(folder), "%s%s%s", root, place, cgroup + hidden) >=
		    (int)sizeof(folder))
		return;
	for (char *slash = folder + strlen(folder); slash;
	     slash = strrchr(folder + mount_length, '/')) {
		*slash = '\0';
		hierarchy->read(folder, out);
	}
}

void machine_find_limits(const char *root, struct hardware *out)
{
	char cgroup[PATH_MAX], line[PATH_MAX];

	for (const struct hierarchy *hierarchy = hierarchies; hierarchy->type; hierarchy++) {
		FILE *mounts = find_cgroup(root, hierarchy, cgroup) ?
				       machine_open(root, "/proc/self/mountinfo") :
				       NULL;

		if (!mounts)
			continue;
		while (fgets(line, sizeof(line), mounts))
			read_mount(root, hierarchy, cgroup, line, out);
		fclose(mounts);
	}
}
