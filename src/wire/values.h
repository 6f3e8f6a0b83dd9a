/*
 * The numbers that events' fields hold. They are stored in recordings, so none may change.
 * BPF programs include this file too.
 */
#pragma once

enum target_kind {
	TARGET_NONE = 0,
	TARGET_COMMAND = 1,
	TARGET_PROCESSES = 2,
	TARGET_THREADS = 3,
	TARGET_CGROUPS = 4,
	TARGET_ALL = 5,
	TARGET_LIBRARY = 6, /* a program recorded itself with libwallpath: no kernel events */
};

enum span_source_kind {
	SPAN_SOURCE_LIBRARY = 0,
	/* Nested spans whose scope is "function" and whose name is the symbol as it was given. */
	SPAN_SOURCE_FUNCTIONS = 1,
};

enum stop_reason {
	STOP_TARGET_ENDED = 1,
	STOP_DURATION = 2,
	STOP_SIGNAL = 3,
};

enum loss_kind {
	LOSS_EVENTS = 0,   /* a ring was full */
	LOSS_STACKS = 1,   /* dropped to keep room for the other events */
	LOSS_MAPPINGS = 2, /* perf's buffer of mappings was full */
	LOSS_THREADS = 3,  /* the kernel had no memory to follow a thread */
	LOSS_NAMES = 4,	   /* frames left unnamed because naming fell behind */
	LOSS_KINDS,
};

enum module_kind {
	MODULE_FILE = 0,
	MODULE_KERNEL = 1,
	MODULE_ANONYMOUS = 2,	/* generated code, or an address in no known mapping */
	MODULE_INTERPRETER = 3, /* a file whose work shows as Python frames */
	MODULE_PYTHON = 4,	/* stands for all Python code */
};

enum object_kind {
	OBJECT_OTHER = 0, /* such as a terminal or an eventfd */
	OBJECT_FILE = 1,
	OBJECT_PIPE = 2,
	OBJECT_SOCKET = 3,
	OBJECT_UNIX_SOCKET = 4,
	OBJECT_CGROUP = 5,
};

enum thread_origin {
	ORIGIN_OUTSIDE = 0, /* not in the target: it woke a thread that is, or held its CPU */
	ORIGIN_CREATED = 1,
	ORIGIN_ATTACHED = 2,
	ORIGIN_COMMAND = 3, /* the command that wallpath started, at its exec */
};

enum thread_state {
	STATE_UNKNOWN = 0,
	STATE_RUNNING = 1,
	STATE_RUNNABLE = 2,
	STATE_SLEEPING = 3,
	STATE_UNINTERRUPTIBLE = 4,
	STATE_IO_WAIT = 5,
	STATE_STOPPED = 6, /* by a signal, a debugger or the freezer */
	STATE_DEAD = 7,
};

enum wake_source {
	WAKE_NONE = 0,
	WAKE_TASK = 1,
	WAKE_TIMER = 2,
	WAKE_NETWORK = 3,
	WAKE_BLOCK = 4,	 /* the block layer's soft interrupt */
	WAKE_DEVICE = 5, /* any other interrupt */
	WAKE_RCU = 6,
};

enum switch_flag {
	SWITCH_WAKER_EXITING = 1 << 0,
	SWITCH_WAKER_STACK = 1 << 1, /* the latest waker_stack of `next` belongs to this wake-up */
	SWITCH_PREV_GAP = 1 << 2,    /* wallpath lost switches of `prev` before this one */
	SWITCH_NEXT_GAP = 1 << 3,
	/* The kernel did not report this switch: it happened about `late_ns` before. */
	SWITCH_RECOVERED = 1 << 4,
};

/* Set in a syscall field for a call through the 32-bit table. */
enum {
	SYSCALL_COMPAT = 1 << 16
};

static inline _Bool is_futex_vector(unsigned int syscall)
{
	return (syscall & ~(unsigned int)SYSCALL_COMPAT) == 1 + 449; /* futex_waitv */
}

/* The calls whose first argument is a futex's address. */
static inline _Bool is_futex(unsigned int syscall)
{
	if (syscall & SYSCALL_COMPAT)
		return syscall == SYSCALL_COMPAT + 1 + 240 || syscall == SYSCALL_COMPAT + 1 + 422;
	return syscall == 1 + 202 || syscall == 1 + 454 || syscall == 1 + 455;
}

/* Keeps every priority above 0, which stands for unknown. */
enum {
	PRIORITY_BIAS = 2
};

enum call_flag {
	CALL_COMPAT = 1 << 0,	     /* its number is from the 32-bit table */
	CALL_HAS_STACK = 1 << 1,     /* the thread's latest syscall_stack belongs to it */
	CALL_BEGAN_EARLIER = 1 << 2, /* its entry was not seen */
	CALL_IN_PROGRESS = 1 << 3,   /* its return was not seen */
};

/* A wait this long gets its own stacks, whatever the thread's budget. */
#define LONG_WAIT_NS 20000000ULL
