/* Spells out the path of a file or a cgroup. Scheduler hooks may not call the kernel's d_path(). */
#pragma once
#include "target/ring.bpf.h"

struct qstr {
	__u64 hash_len;
	const unsigned char *name;
} RELOCATED;

struct dentry {
	struct dentry *d_parent;
	struct qstr d_name;
} RELOCATED;

struct vfsmount {
	struct dentry *mnt_root;
} RELOCATED;

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
} RELOCATED;

enum {
	PATH_STEPS_MAX = 64
};

struct path_walk {
	struct object_record *record;
	void *node; /* a dentry, or a kernfs node */
	struct mount *mount;
};

static __always_inline bool add_component(struct object_record *record, const void *name)
{
	__u64 used = record->text_bytes;

	OPAQUE(used);
	if (used > sizeof(record->text) - COMPONENT_BYTES)
		return false;

	long size = bpf_probe_read_kernel_str(record->text + used, COMPONENT_BYTES, name);

	if (size > 0)
		record->text_bytes = used + size;
	return size > 0;
}

static long step_to_parent_dentry(__u32 index, struct path_walk *walk)
{
	struct dentry *dentry = walk->node, *parent = BPF_CORE_READ(dentry, d_parent);
	struct mount *mount = walk->mount;

	if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
		walk->node = BPF_CORE_READ(mount, mnt_mountpoint);
		walk->mount = BPF_CORE_READ(mount, mnt_parent);
		walk->record->reaches_root = walk->mount == mount;
		return walk->mount == mount;
	}
	walk->node = parent;
	return !add_component(walk->record, BPF_CORE_READ(dentry, d_name.name)) || parent == dentry;
}

static __always_inline void spell_file_path(struct object_record *record, struct vfsmount *mounted,
					    struct dentry *dentry)
{
	struct path_walk walk = { record, dentry,
				  (void *)mounted - bpf_core_field_offset(struct mount, mnt) };

	bpf_loop(PATH_STEPS_MAX, step_to_parent_dentry, &walk, 0);
}
