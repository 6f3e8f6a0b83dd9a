/* What the BPF programs and the recorder share. Nothing here is stored in a recording. */
#pragma once
#include "target/python_abi.h"
#include "wire/values.h"

#include <linux/types.h>

enum {
	NAME_BYTES = 16,
	COMMAND_BYTES = 4096,
	TARGET_IDS_MAX = 4096,
	KERNEL_FRAMES_MAX = 96,
	PAGE_BYTES = 4096,
	STACK_COPY_BYTES = 256 << 10,
	/* The cap for a stack whose top is unknown, such as a coroutine's, and for a signal stack.
	 */
	SIDE_STACK_COPY_BYTES = 64 << 10,
};

/* Ids of tasks outside the target are this bit and their tid in the root namespace. */
#define OUTSIDE_ID 0x80000000U

/* Constant once a program is loaded, so the verifier drops the code of other kinds of target. */
struct target_config {
	__u32 kind; /* enum target_kind */
	__u32 cpus;
	__u32 cpus_per_ring;
	__u32 ring_bytes;
	__u32 pid_namespace; /* the recorder's, by inode */
	__u32 own_pid;
	__u32 stack_interval_ns;
};

/* A pid or a tid, or a cgroup's id within its hierarchy. */
struct target_key {
	__u64 id;
	__u64 hierarchy;
};

struct target_globals {
	__u32 last_thread_id;
	__u32 pid_level; /* of the recorder's namespace */
};

enum membership {
	MEMBERSHIP_OUTSIDE,
	MEMBERSHIP_AT_EXEC,
	MEMBERSHIP_INSIDE,
};

enum placement {
	PLACEMENT_UNSURE, /* it may have switched while it joined */
	PLACEMENT_ON_CPU,
	PLACEMENT_OFF_CPU,
};

enum stack_budget {
	BUDGET_WAIT,
	BUDGET_WAKER,
	BUDGET_NEW_SITE,
	BUDGET_OBJECT,
	BUDGET_CALL,
	BUDGETS,
};

struct wakeup {
	__u64 time_ns;
	__u64 futex; /* if it is not the one that the thread waited on */
	__u32 waker;
	__u16 source; /* enum wake_source */
	__u16 flags;  /* enum switch_flag */
};

/* The syscall that a thread is in. Only the syscall hooks keep it up to date. */
struct open_call {
	__u64 since_ns; /* 0 for none */
	__s32 number;
	__u32 flags; /* enum call_flag */
};

/* In task storage, for every thread of the target. */
struct task_state {
	__u32 id;
	__u8 membership;
	__u8 placement;
	__u8 is_blocked;
	__u8 lost_a_switch;
	struct wakeup wakeup;
	__u64 left_ns;
	__u64 switches_when_left;
	__u64 runtime_when_left_ns;
	__u32 queued_on; /* 1 + the CPU that it waits for */
	__u8 default_signal;
	__u8 was_throttled;
	__u8 waits_on_futex;
	__u64 futex;
	__u64 budget_ns[BUDGETS];
	__u32 known_sites[8];
	__u64 mm; /* of the program last seen to start; a task with another is in exec or exit */
	__u64 entry_sp;
	__u64 css_set; /* the cgroups that `membership` was decided for */
	struct open_call call;
	__u64 python_thread; /* where its PyThreadState was last found */
	__u32 pid;
};

/* Which code handles a record. */
enum record_source {
	SOURCE_TARGET,
	SOURCE_SCHED,
	SOURCE_SPANS,
	SOURCE_FUNCTIONS,
	SOURCE_SYSCALLS,
	SOURCES,
};

struct record_header {
	__u64 time_ns;
	__u8 source;
	__u8 type;
	__u16 cpu;
	__u32 thread;
};

enum target_record_type {
	RECORD_THREAD,
	RECORD_EXEC,
	RECORD_RENAME,
	RECORD_EXIT,
	RECORD_LEAVE,
	RECORD_OBJECT,
	RECORD_FUTEX,
	RECORD_WAIT_STACK,
	RECORD_WAKER_STACK,
	RECORD_SAMPLE,
	RECORD_CALL_STACK,
};

/* What a thread that is off the CPU is in the middle of. */
struct wait_call {
	__u64 arg0;
	__u32 arg1;
	__u32 syscall;
	__u32 object, owner;
};

struct thread_record {
	struct record_header header;
	__u64 started_ns;
	struct wait_call call;
	__u32 pid, tid, creator, cpu;
	__u32 own_tid; /* in its own pid namespace */
	char name[NAME_BYTES];
	__u8 origin, state;
};

struct exec_record {
	struct record_header header;
	__u32 tid, own_tid;
	__u32 command_bytes; /* in all; only COMMAND_BYTES are kept */
	char name[NAME_BYTES];
	char command[COMMAND_BYTES];
};

struct rename_record {
	struct record_header header;
	char name[NAME_BYTES];
};

/* From SOURCE_SPANS. See wire/doorbell.h. */
struct doorbell_record {
	struct record_header header;
	__u32 is_hello;
	__s32 fd;
};

struct exit_record {
	struct record_header header;
	__u32 status, ends_process;
};

enum {
	COMPONENT_BYTES = 256
};

struct object_record {
	struct record_header header;
	__u64 inode;
	__u32 id, peer_pid, text_bytes;
	__u16 family, protocol, port;
	__u8 kind, reaches_root, is_connected;
	__u8 address[16]; /* the peer's if it is connected, and otherwise its own */
	char text[1024];  /* a path's components, or a Unix socket's address */
};

struct futex_record {
	struct record_header header;
	__u64 address, file, offset;
};

/* x86-64's saved user registers, in the kernel's order. */
struct user_registers {
	__u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
	__u64 orig_ax, ip, cs, flags, sp, ss;
};

enum {
	USER32_CS = 0x23,
	RED_ZONE_BYTES = 128
};

/* The header's thread owns the stack. The segments' bytes follow the record, then Python's. */
struct stack_record {
	struct record_header header;
	__u64 left_ns; /* which wait, for RECORD_WAIT_STACK */
	__u32 woken;   /* for RECORD_WAKER_STACK */
	__u16 kernel_frames;
	__u16 has_user_stack;
	__u32 object, owner; /* for a wait that began before the attach */
	__u64 python_bytes;
	__u64 entry_sp;
	struct {
		__u64 address, size;
	} segments[2];
	struct user_registers registers;
	__u64 kernel[KERNEL_FRAMES_MAX];
};

struct stack_scratch {
	struct stack_record record;
	__u8 data[STACK_COPY_BYTES + SIDE_STACK_COPY_BYTES + PYTHON_COPY_BYTES];
	struct python_walk python;
};

struct kernel_name {
	__u64 address;
	char text[128];
};

struct loss_counts {
	__u64 counts[LOSS_KINDS];
};
