#include "target/cgroup.h"

#include "base/cleanup.h"
#include "base/text.h"

#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <sys/stat.h>
#include <sys/vfs.h>

struct mounts {
	FILE *file;
	struct mntent entry;
	char text[2 * PATH_MAX];
};

static void mounts_close(struct mounts *mounts)
{
	if (mounts->file)
		endmntent(mounts->file);
}

static bool next_mount(struct mounts *mounts, const char *type)
{
	if (!mounts->file)
		mounts->file = setmntent("/proc/self/mounts", "re");
	while (mounts->file &&
	       getmntent_r(mounts->file, &mounts->entry, mounts->text, sizeof(mounts->text)))
		if (text_equal(mounts->entry.mnt_type, type))
			return true;
	return false;
}

/* Lines of /proc/self/cgroup read "ID:CONTROLLERS:PATH", and the mount's options name the same. */
static uint64_t hierarchy_of_mount(const struct mntent *mount)
{
	AUTO_FCLOSE FILE *file = fopen("/proc/self/cgroup", "re");
	char line[PATH_MAX + 256], *controller;

	while (file && fgets(line, sizeof(line), file)) {
		uint64_t id = strtoull(line, &controller, 10);

		if (!id || *controller++ != ':')
			continue;
		controller[strcspn(controller, ",:")] = '\0';
		if (hasmntopt(mount, controller))
			return id;
	}
	return 0;
}

static uint64_t hierarchy_of_device(dev_t device)
{
	CLEANUP(mounts_close) struct mounts mounts = { 0 };
	struct stat status;

	while (next_mount(&mounts, "cgroup"))
		if (stat(mounts.entry.mnt_dir, &status) == 0 && status.st_dev == device)
			return hierarchy_of_mount(&mounts.entry);
	return 0;
}

/* A cgroup's id is the inode of its folder. */
static bool identify_folder(const char *path, struct target_key *key)
{
	struct statfs filesystem;
	struct stat status;

	if (stat(path, &status) || !S_ISDIR(status.st_mode) || statfs(path, &filesystem))
		return false;
	*key = (struct target_key){ .id = status.st_ino };
	if (filesystem.f_type == CGROUP_SUPER_MAGIC)
		key->hierarchy = hierarchy_of_device(status.st_dev);
	return key->hierarchy || filesystem.f_type == CGROUP2_SUPER_MAGIC;
}

static bool identify_under_mounts(const char *type, const char *name, struct target_key *key)
{
	CLEANUP(mounts_close) struct mounts mounts = { 0 };
	char path[2 * PATH_MAX];

	while (next_mount(&mounts, type)) {
		snprintf(path, sizeof(path), "%s/%s", mounts.entry.mnt_dir, name);
		if (identify_folder(path, key))
			return true;
	}
	return false;
}

struct error *cgroup_identify(const char *name, struct target_key *key)
{
	/* Under a mount, these would silently mean every process on the machine. */
	bool is_a_path = !*name || *name == '.';

	if (identify_folder(name, key) ||
	    (!is_a_path && (identify_under_mounts("cgroup2", name, key) ||
			    identify_under_mounts("cgroup", name, key))))
		return NULL;
	return error_hint(
		error_new("there is no cgroup '%s'", name),
		"give its folder under /sys/fs/cgroup; `cat /proc/PID/cgroup` shows a process's");
}

/* v2 has the controller unless a v1 mount has taken it. */
static bool find_perf_event_mount(struct mounts *v1, struct mounts *v2, const char **folder)
{
	while (next_mount(v1, "cgroup"))
		if (hasmntopt(&v1->entry, "perf_event")) {
			*folder = v1->entry.mnt_dir;
			return true;
		}
	if (!next_mount(v2, "cgroup2"))
		return false;
	*folder = v2->entry.mnt_dir;
	return true;
}

static bool is_folder_on(const char *path, dev_t device)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_dev == device;
}

struct error *cgroup_find_for_counters(const char *name, char **path)
{
	CLEANUP(mounts_close) struct mounts v1 = { 0 };
	CLEANUP(mounts_close) struct mounts v2 = { 0 };
	char below[2 * PATH_MAX];
	struct target_key key;
	struct stat top;
	const char *mount;

	TRY(cgroup_identify(name, &key));
	if (!find_perf_event_mount(&v1, &v2, &mount) || stat(mount, &top))
		return error_hint(
			error_new("no cgroup hierarchy with the perf_event controller is mounted"),
			"mount cgroup v2, or v1 with -o perf_event");
	snprintf(below, sizeof(below), "%s/%s", mount, name);

	const char *found = *name == '.' || is_folder_on(name, top.st_dev) ? name : below;

	if (!is_folder_on(found, top.st_dev))
		return error_hint(
			error_new(
				"the cgroup '%s' is not in the hierarchy that has the perf_event controller",
				name),
			"counters need a cgroup under %s", mount);
	TRY_ALLOC(*path = strdup(found));
	return NULL;
}
