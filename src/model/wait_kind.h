/* What a thread was waiting for, told from its syscall and its stack. */
#pragma once

/* The name in JSON, and the words that follow "waited". */
#define WAIT_KINDS(KIND)                                  \
	KIND(OTHER, "other", "in the kernel")             \
	KIND(MUTEX, "mutex", "for a mutex")               \
	KIND(RWLOCK, "rwlock", "for a read-write lock")   \
	KIND(CONDVAR, "condvar", "on a condition")        \
	KIND(SEMAPHORE, "semaphore", "on a semaphore")    \
	KIND(BARRIER, "barrier", "at a barrier")          \
	KIND(JOIN, "join", "to join a thread")            \
	KIND(FUTEX, "futex", "on a futex")                \
	KIND(CHILD, "child", "for a child")               \
	KIND(PIPE, "pipe", "on a pipe")                   \
	KIND(SOCKET, "socket", "on a socket")             \
	KIND(FILE_LOCK, "file_lock", "for a file lock")   \
	KIND(FILE, "file", "on a file")                   \
	KIND(PAGE_FAULT, "page_fault", "in a page fault") \
	KIND(POLL, "poll", "in poll")                     \
	KIND(SLEEP, "sleep", "in a sleep")                \
	KIND(SIGNAL, "signal", "for a signal")            \
	KIND(QUEUE, "other", "in a queue")                \
	KIND(STATED, "other", "for a stated cause")       \
	KIND(GIL, "gil", "for the GIL")

#define WAIT_ENUMERATOR(kind, name, words) WAIT_##kind,
enum wait_kind {
	WAIT_KINDS(WAIT_ENUMERATOR) WAIT_KIND_COUNT
};

static inline _Bool wait_is_for_lock(enum wait_kind kind)
{
	return kind == WAIT_MUTEX || kind == WAIT_RWLOCK || kind == WAIT_FILE_LOCK ||
	       kind == WAIT_GIL;
}

struct departure;
struct model;
struct stack_table;
struct wait;

const char *wait_kind_name(enum wait_kind kind);
const char *wait_kind_words(enum wait_kind kind);

/* From what was known when the thread left the CPU. */
enum wait_kind classify_departure(const struct stack_table *stacks,
				  const struct departure *departure);

/* The same, made more exact by what ended the wait. */
enum wait_kind wait_kind_of(const struct model *model, const struct wait *wait);
