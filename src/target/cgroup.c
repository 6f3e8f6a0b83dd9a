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
