/* Tracepoints as GROUP:NAME, with wildcards. Their ids are in tracefs, which is never mounted here.
 */
#include "base/file.h"
#include "base/text.h"
#include "collect/counters/sources.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <mntent.h>

static struct error *find_events_folder(const struct event_list *list, char folder[PATH_MAX])
{
	FILE *mounts = list->root ? NULL : setmntent("/proc/self/mounts", "re");
	char text[2 * PATH_MAX];
	struct mntent entry;

	snprintf(folder, PATH_MAX, "%s/sys/kernel/tracing/events", list->root ? list->root : "");
	while (mounts && access(folder, X_OK) && getmntent_r(mounts, &entry, text, sizeof(text)))
		if (text_equal(entry.mnt_type, "tracefs"))
			snprintf(folder, PATH_MAX, "%s/events", entry.mnt_dir);
	if (mounts)
		endmntent(mounts);
	if (access(folder, R_OK | X_OK) == 0)
		return NULL;
	if (errno == EACCES)
		return error_new(
			"tracepoints are in tracefs, which this user may not read: run as root");
	return error_new("tracepoints are in tracefs, which is not mounted: "
			 "sudo mount -t tracefs nodev /sys/kernel/tracing");
}

/* Of a path that ends in GROUP/NAME/id. */
static struct event_name name_of(const char *path, const char *folder)
{
	struct event_name name = normalised(path + strlen(folder) + 1);

	name.text[strcspn(name.text, "/")] = ':';
	name.text[strcspn(name.text, "/")] = '\0';
	return name;
}

static struct error *add_matches(struct event_list *list, const char *folder, const char *group,
				 const char *pattern)
{
	CLEANUP(globfree) glob_t ids = find_paths(NULL, "%s/*/id", group);
	char id[32];

	for (size_t i = 0; i < ids.gl_pathc; i++) {
		struct event_name name = name_of(ids.gl_pathv[i], folder);

		if (fnmatch(pattern, name.text, 0))
			continue;
		if (read_small_file(id, sizeof(id), "%s", ids.gl_pathv[i]) <= 0)
			return error_from_errno("cannot read %s", ids.gl_pathv[i]);
		TRY(add_event(list,
			      (struct counter_event){ name.text,
						      { .type = PERF_TYPE_TRACEPOINT,
							.config = strtoull(id, NULL, 10) } }));
	}
	return NULL;
}

struct error *resolve_tracepoint(struct event_list *list, const char *name)
{
	struct event_name group = normalised(name);
	char folder[PATH_MAX], *colon = strchr(group.text, ':');

	if (!colon || colon[1] == ':' || strchr(name, '/'))
		return NULL;
	*colon = '\0';
	if (generic_event_find(group.text, &(struct perf_event_attr){ 0 }))
		return error_new("'%s' is not made of the modifiers u, k, h, G, H, I, D, e and p",
				 colon + 1);
	TRY(find_events_folder(list, folder));

	CLEANUP(globfree) glob_t groups = find_paths(NULL, "%s/*", folder);

	for (size_t i = 0; i < groups.gl_pathc; i++)
		if (!fnmatch(group.text, normalised(path_basename(groups.gl_pathv[i])).text, 0))
			TRY(add_matches(list, folder, groups.gl_pathv[i], name));
	return NULL;
}

struct error *visit_tracepoints(struct event_list *list, const struct name_visitor *visitor)
{
	char folder[PATH_MAX];

	TRY(find_events_folder(list, folder));

	CLEANUP(globfree) glob_t ids = find_paths(NULL, "%s/*/*/id", folder);

	for (size_t i = 0; i < ids.gl_pathc; i++)
		TRY(visitor->visit(visitor->context, "tracepoint",
				   name_of(ids.gl_pathv[i], folder).text));
	return NULL;
}
