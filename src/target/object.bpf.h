/*
 * Tells what a blocked syscall is waiting on: a descriptor's file, pipe or socket, or a futex.
 * Each wait carries only a hash of it, and a CPU describes a hash the first time that it meets it.
 */
#pragma once
#include "target/path.bpf.h"
#include "target/stack.bpf.h"

struct super_block {
	__u32 s_dev;
} RELOCATED;

struct inode {
	unsigned short i_mode;
	unsigned long i_ino;
	__u32 i_generation;
	struct super_block *i_sb;
} RELOCATED;

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
} RELOCATED;

struct file {
	struct path f_path;
	struct inode *f_inode;
	const struct file_operations *f_op;
	void *private_data;
} RELOCATED;

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
} RELOCATED;

struct files_struct {
	struct fdtable *fdt;
} RELOCATED;

struct vm_area_struct {
	unsigned long vm_start, vm_flags, vm_pgoff;
	struct file *vm_file;
} RELOCATED;

struct in6_addr {
	struct {
		__u8 u6_addr8[16];
	};
};

struct sock_common {
	__u32 skc_daddr, skc_rcv_saddr;
	__u16 skc_dport, skc_num, skc_family;
	struct in6_addr skc_v6_daddr, skc_v6_rcv_saddr;
} RELOCATED;

struct sock {
	struct sock_common __sk_common; /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */
	__u16 sk_protocol;
	struct pid *sk_peer_pid;
} RELOCATED;

struct socket {
	struct sock *sk;
} RELOCATED;

struct unix_address {
	int len;
} RELOCATED;

struct unix_sock {
	struct unix_address *addr;
	struct sock *peer;
} RELOCATED;

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1024);
	__type(key, __u32);
	__type(value, __u64);
} known_objects SEC(".maps");

enum {
	TYPE_BITS = 0170000,
	FIFO = 0010000,
	FOLDER = 0040000,
	BLOCK = 0060000,
	REGULAR = 0100000,
	SOCKET = 0140000
};

static __always_inline __u64 mix(__u64 hash, __u64 value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

static __always_inline struct object_record *object_begin(__u32 thread, __u64 hash,
							  enum object_kind kind)
{
	struct object_record *record =
		record_begin(header_of(SOURCE_TARGET, RECORD_OBJECT, thread, bpf_ktime_get_ns()),
			     sizeof(*record));

	if (!record)
		return NULL;
	__builtin_memset(&record->header + 1, 0,
			 __builtin_offsetof(struct object_record, text) - sizeof(record->header));
	record->id = hash | 1;
	record->kind = kind;
	return record;
}

static __always_inline void describe_unix_socket(struct object_record *record, struct sock *sock)
{
	struct unix_sock *own = (void *)sock, *peer = (void *)BPF_CORE_READ(own, peer);
	struct unix_address *address = BPF_CORE_READ(own, addr);

	if (!address)
		address = BPF_CORE_READ(peer, addr);
	if (!address)
		return;

	/* A sockaddr_un follows the length, and its path follows its family. */
	__u64 size = BPF_CORE_READ(address, len) - sizeof(short);

	OPAQUE(size);
	if (size <= 108 &&
	    !bpf_probe_read_kernel(record->text, size,
				   (void *)address + bpf_core_type_size(struct unix_address) +
					   sizeof(short)))
		record->text_bytes = size;
	if (peer)
		record->peer_pid = visible_number(BPF_CORE_READ(sock, sk_peer_pid));
}

static __always_inline void describe_socket(struct object_record *record, struct socket *socket)
{
	enum {
		AF_UNIX = 1,
		AF_INET = 2,
		AF_INET6 = 10
	};
	struct sock *sock = BPF_CORE_READ(socket, sk);
	struct sock_common *common = (void *)sock;

	record->family = BPF_CORE_READ(common, skc_family);
	if (record->family == AF_UNIX) {
		if (bpf_core_type_exists(struct unix_sock))
			describe_unix_socket(record, sock);
		return;
	}
	record->protocol = BPF_CORE_READ(sock, sk_protocol);
	record->port = __builtin_bswap16(BPF_CORE_READ(common, skc_dport));
	record->is_connected = record->port;
	if (!record->is_connected)
		record->port = BPF_CORE_READ(common, skc_num);
	if (record->family == AF_INET)
		bpf_probe_read_kernel(record->address, 4,
				      record->is_connected ? &common->skc_daddr :
							     &common->skc_rcv_saddr);
	else if (record->family == AF_INET6 && bpf_core_field_exists(common->skc_v6_daddr))
		bpf_probe_read_kernel(record->address, 16,
				      record->is_connected ? &common->skc_v6_daddr :
							     &common->skc_v6_rcv_saddr);
}

VERIFIED_ONCE int describe_file(__u64 address, __u64 hash)
{
	struct file *file = (struct file *)address;
	struct object_record *record = object_begin(0, hash, OBJECT_OTHER);

	if (!record)
		return false;

	unsigned int type = BPF_CORE_READ(file, f_inode, i_mode) & TYPE_BITS;

	record->inode = BPF_CORE_READ(file, f_inode, i_ino);
	if (type == SOCKET) {
		record->kind = OBJECT_SOCKET;
		describe_socket(record, BPF_CORE_READ(file, private_data));
	} else {
		if (type == FIFO)
			record->kind = OBJECT_PIPE;
		else if (type == REGULAR || type == FOLDER || type == BLOCK)
			record->kind = OBJECT_FILE;
		spell_file_path(record, BPF_CORE_READ(file, f_path.mnt),
				BPF_CORE_READ(file, f_path.dentry));
	}
	record_end(record);
	return true;
}

/* Where to note that `hash` has been described; NULL if it has been, or if the budget is spent. */
static __always_inline __u64 *slot_to_describe(struct task_state *state, __u64 hash, __u64 now_ns)
{
	__u64 *known = map_item(&known_objects, hash >> 54);

	return known && *known != hash && spend_budget(state, BUDGET_OBJECT, now_ns) ? known : NULL;
}

static __always_inline bool takes_descriptor(__u32 syscall)
{
#define BIT(number) (1ULL << (number) % 64)
	/* The read, write, socket, sync and lock calls whose first argument is a descriptor. */
	const __u64 native[] = {
		BIT(0) | BIT(1) | BIT(16) | BIT(17) | BIT(18) | BIT(19) | BIT(20) | BIT(42) |
			BIT(43) | BIT(44) | BIT(45) | BIT(46) | BIT(47),
		BIT(72) | BIT(73) | BIT(74) | BIT(75) | BIT(77),
		BIT(277) | BIT(285) | BIT(288) | BIT(295) | BIT(296) | BIT(299) | BIT(306) |
			BIT(307),
	};
	const __u64 compat[] = { BIT(3) | BIT(4),
				 BIT(143) | BIT(145) | BIT(146) | BIT(148) | BIT(180) | BIT(181) };
	__u32 number = (syscall & ~SYSCALL_COMPAT) - 1, word = number / 64;

	if (syscall & SYSCALL_COMPAT)
		return (word == 0 ? compat[0] :
			word == 2 ? compat[1] :
				    0) &
			       BIT(number) ||
		       number == 118 || number == 221;
	return (word == 0 ? native[0] :
		word == 1 ? native[1] :
		word == 4 ? native[2] :
			    0) &
		       BIT(number) ||
	       number == 217 || number == 327 || number == 328;
#undef BIT
}

static __always_inline __u64 hash_of_file(struct file *file)
{
	struct inode *inode = BPF_CORE_READ(file, f_inode);
	__u64 hash = mix((__u64)inode, BPF_CORE_READ(inode, i_ino));
	unsigned int type = BPF_CORE_READ(inode, i_mode) & TYPE_BITS;

	if (type == FIFO || type == SOCKET)
		return hash;

	/* A file's number is reused, it may be renamed, and eventfds and their like share an inode.
	 */
	struct dentry *dentry = BPF_CORE_READ(file, f_path.dentry);

	hash = mix(mix(hash, BPF_CORE_READ(inode, i_generation)),
		   BPF_CORE_READ(dentry, d_name.hash_len));
	return mix(hash, (__u64)BPF_CORE_READ(file, f_op));
}

static __always_inline __u32 identify_descriptor(struct task_struct *task, struct task_state *state,
						 __u32 fd, __u64 now_ns)
{
	struct fdtable *table = task->files->fdt;
	struct file *file;

	if (fd >= table->max_fds || bpf_probe_read_kernel(&file, sizeof(void *), table->fd + fd) ||
	    !file)
		return 0;

	__u64 hash = hash_of_file(file);
	__u64 *known = slot_to_describe(state, hash, now_ns);

	if (known && describe_file((__u64)file, hash))
		*known = hash;
	return hash | 1;
}

static long note_shared_mapping(struct task_struct *task, struct vm_area_struct *mapping,
				struct futex_record *record)
{
	enum {
		VM_MAYSHARE = 0x80
	};

	if (BPF_CORE_READ(mapping, vm_flags) & VM_MAYSHARE) {
		struct inode *inode = BPF_CORE_READ(mapping, vm_file, f_inode);

		record->file =
			mix(mix(BPF_CORE_READ(inode, i_sb, s_dev), BPF_CORE_READ(inode, i_ino)),
			    BPF_CORE_READ(inode, i_generation)) |
			1;
		record->offset =
			record->address - mapping->vm_start + mapping->vm_pgoff * PAGE_BYTES;
	}
	return 0;
}

static __always_inline void identify_futex(struct task_struct *task, struct task_state *state,
					   __u64 address, bool may_be_shared, __u64 now_ns)
{
	__u64 hash =
		mix(mix(state->mm + task->self_exec_id, task->group_leader->start_time), address);
	__u64 *known = slot_to_describe(state, hash, now_ns);
	struct futex_record record = { header_of(SOURCE_TARGET, RECORD_FUTEX, state->id, now_ns),
				       address };

	/* If the mappings are locked just now, the next wait tries again. */
	if (known &&
	    (!may_be_shared || !bpf_find_vma(task, address, note_shared_mapping, &record, 0)) &&
	    record_send(&record.header, sizeof(record)))
		*known = hash;
}

/* The tid that holds a lock, if this is a kind that says so. The reader knows which kinds do. */
static __always_inline __u32 futex_owner(struct task_struct *task, const struct wait_call *call)
{
	enum {
		COMMAND_BITS = 0x7f,
		LOCK_PI = 6,
		LOCK_PI2 = 13,
		TID_BITS = 0x3fffffff,
		GLIBC_OWNER_OFFSET = 8
	};
	__u32 command = call->arg1 & COMMAND_BITS, owner = 0;
	bool is_in_word = command == LOCK_PI || command == LOCK_PI2;

	read_memory(&owner, sizeof(owner), call->arg0 + (is_in_word ? 0 : GLIBC_OWNER_OFFSET),
		    task);
	owner &= TID_BITS;
	return owner <= 1 << 22 ? owner : 0;
}

/* Fills in what `call` waits on. The task must be the current one, unless this program may sleep.
 */
static __always_inline void identify_object(struct task_struct *task, struct task_state *state,
					    struct wait_call *call, __u64 now_ns)
{
	enum {
		FUTEX_PRIVATE = 128
	};

	if (takes_descriptor(call->syscall)) {
		call->object = identify_descriptor(task, state, call->arg0, now_ns);
		return;
	}
	if (is_futex_vector(call->syscall)) {
		/* Which of several futexes it was, only the wake-up tells. */
		__u64 vector = call->arg0;

		call->arg0 = 0;
		if (call->arg1 == 1)
			read_memory(&call->arg0, sizeof(call->arg0), vector + 8, task);
		call->arg1 = 0;
	} else if (is_futex(call->syscall)) {
		call->owner = futex_owner(task, call);
	} else {
		return;
	}
	if (call->arg0)
		identify_futex(task, state, call->arg0, !(call->arg1 & FUTEX_PRIVATE), now_ns);
}
