#include "model/wait_kind.h"

#include "base/text.h"
#include "model/model.h"

#include <fnmatch.h>
#include <linux/futex.h>

#define WAIT_TEXTS(kind, name, words) [WAIT_##kind] = { name, words },
static const struct {
	const char *name, *words;
} texts[] = { WAIT_KINDS(WAIT_TEXTS) };

const char *wait_kind_name(enum wait_kind kind)
{
	return texts[kind].name;
}

const char *wait_kind_words(enum wait_kind kind)
{
	return texts[kind].words;
}

/* By the numbers of x86-64 and of i386, which are the recording's and not this machine's. */
static const struct {
	short native, compat;
	enum wait_kind kind;
} syscalls[] = {
	{ 202, 240, WAIT_FUTEX },     /* futex */
	{ -1, 422, WAIT_FUTEX },      /* futex_time64 */
	{ 449, 449, WAIT_FUTEX },     /* futex_waitv */
	{ 455, 455, WAIT_FUTEX },     /* futex_wait */
	{ 61, 114, WAIT_CHILD },      /* wait4 */
	{ -1, 7, WAIT_CHILD },	      /* waitpid */
	{ 247, 284, WAIT_CHILD },     /* waitid */
	{ 58, 190, WAIT_CHILD },      /* vfork */
	{ 7, 168, WAIT_POLL },	      /* poll */
	{ 23, 142, WAIT_POLL },	      /* select */
	{ 270, 308, WAIT_POLL },      /* pselect6 */
	{ 271, 309, WAIT_POLL },      /* ppoll */
	{ 232, 256, WAIT_POLL },      /* epoll_wait */
	{ 281, 319, WAIT_POLL },      /* epoll_pwait */
	{ 441, 441, WAIT_POLL },      /* epoll_pwait2 */
	{ 426, 426, WAIT_POLL },      /* io_uring_enter */
	{ 35, 162, WAIT_SLEEP },      /* nanosleep */
	{ 230, 267, WAIT_SLEEP },     /* clock_nanosleep */
	{ -1, 407, WAIT_SLEEP },      /* clock_nanosleep_time64 */
	{ 34, 29, WAIT_SIGNAL },      /* pause */
	{ 128, 177, WAIT_SIGNAL },    /* rt_sigtimedwait */
	{ 130, 179, WAIT_SIGNAL },    /* rt_sigsuspend */
	{ 65, -1, WAIT_SEMAPHORE },   /* semop */
	{ 220, 420, WAIT_SEMAPHORE }, /* semtimedop */
	{ 73, 143, WAIT_FILE_LOCK },  /* flock */
	{ 42, 362, WAIT_SOCKET },     /* connect */
	{ 43, -1, WAIT_SOCKET },      /* accept */
	{ 288, 364, WAIT_SOCKET },    /* accept4 */
	{ 44, 369, WAIT_SOCKET },     /* sendto */
	{ 45, 371, WAIT_SOCKET },     /* recvfrom */
	{ 46, 370, WAIT_SOCKET },     /* sendmsg */
	{ 47, 372, WAIT_SOCKET },     /* recvmsg */
	{ 299, 337, WAIT_SOCKET },    /* recvmmsg */
	{ 307, 345, WAIT_SOCKET },    /* sendmmsg */
	{ -1, 102, WAIT_SOCKET },     /* socketcall */
	{ 26, 144, WAIT_FILE },	      /* msync */
	{ 74, 118, WAIT_FILE },	      /* fsync */
	{ 75, 148, WAIT_FILE },	      /* fdatasync */
	{ 162, 36, WAIT_FILE },	      /* sync */
	{ 277, 314, WAIT_FILE },      /* sync_file_range */
	{ 306, 344, WAIT_FILE },      /* syncfs */
	{ 17, 180, WAIT_FILE },	      /* pread64 */
	{ 18, 181, WAIT_FILE },	      /* pwrite64 */
	{ 208, 247, WAIT_FILE },      /* io_getevents */
};

struct name_rule {
	const char *pattern; /* a glob, for the name without its leading underscores */
	enum wait_kind kind;
};

static const struct name_rule kernel_rules[] = {
	{ "*pipe_read", WAIT_PIPE },
	{ "*pipe_write", WAIT_PIPE },
	{ "pipe_wait_*", WAIT_PIPE },
	{ "fifo_open", WAIT_PIPE },
	{ "sock_read_iter", WAIT_SOCKET },
	{ "sock_write_iter", WAIT_SOCKET },
	{ "sk_*wait_*", WAIT_SOCKET },
	{ "unix_stream_*", WAIT_SOCKET },
	{ "fcntl_setlk*", WAIT_FILE_LOCK },
	{ "*lock_inode_wait", WAIT_FILE_LOCK },
	{ "signalfd_read*", WAIT_SIGNAL },
	{ "timerfd_read*", WAIT_SLEEP },
	{ "wait_for_vfork_done", WAIT_CHILD },
	{ "do_user_addr_fault", WAIT_PAGE_FAULT },
	{ "*exc_page_fault", WAIT_PAGE_FAULT },
	/* A call that was interrupted comes back as restart_syscall. */
	{ "do_nanosleep", WAIT_SLEEP },
	{ "do_sys_poll", WAIT_POLL },
	{ "futex_wait*", WAIT_FUTEX },
	{ NULL },
};

static const struct name_rule futex_rules[] = {
	{ "pthread_mutex_*", WAIT_MUTEX },
	{ "lll_lock_wait*", WAIT_MUTEX },
	{ "mtx_*lock", WAIT_MUTEX },
	{ "std::*[mM]utex*", WAIT_MUTEX },
	{ "pthread_rwlock_*", WAIT_RWLOCK },
	{ "std::*rwlock*", WAIT_RWLOCK },
	{ "pthread_cond_*", WAIT_CONDVAR },
	{ "cnd_*wait", WAIT_CONDVAR },
	{ "std::*condvar*", WAIT_CONDVAR },
	{ "std::__atomic_futex_unsigned*", WAIT_CONDVAR },
	{ "std::latch*", WAIT_CONDVAR },
	{ "runtime.note*sleep*", WAIT_CONDVAR },
	{ "sem_*wait", WAIT_SEMAPHORE },
	{ "new_sem_*", WAIT_SEMAPHORE },
	{ "std::*semaphore*", WAIT_SEMAPHORE },
	{ "pthread_barrier_wait", WAIT_BARRIER },
	{ "std::*barrier*", WAIT_BARRIER },
	{ "GOMP_barrier*", WAIT_BARRIER },
	{ "gomp_*barrier_wait*", WAIT_BARRIER },
	{ "pthread_*join*", WAIT_JOIN },
	{ "thrd_join", WAIT_JOIN },
	{ "std::thread::join", WAIT_JOIN },
	{ NULL },
};

static enum wait_kind match(const struct name_rule *rule, const char *name)
{
	if (!name)
		return WAIT_OTHER;
	name += strspn(name, "_");
	for (; rule->pattern; rule++)
		if ((*rule->pattern == '*' || *rule->pattern == *name) &&
		    !fnmatch(rule->pattern, name, 0))
			return rule->kind;
	return WAIT_OTHER;
}

static enum wait_kind by_syscall(uint32_t syscall)
{
	int number = (int)(syscall & ~(uint32_t)SYSCALL_COMPAT) - 1;

	for (size_t i = 0; number >= 0 && i < COUNT_OF(syscalls); i++)
		if (number == (syscall & SYSCALL_COMPAT ? syscalls[i].compat : syscalls[i].native))
			return syscalls[i].kind;
	return WAIT_OTHER;
}

static enum wait_kind by_kernel_frames(const struct stack_table *stacks, uint32_t stack)
{
	enum wait_kind kind = WAIT_OTHER;
	bool awaits_completion = false;

	for (; stack && !kind && stack_frame(stacks, stack)->flags & FRAME_KERNEL;
	     stack = stack_caller(stacks, stack)) {
		const char *name = stack_frame(stacks, stack)->function;

		kind = match(kernel_rules, name);
		/* This is posix_spawn(), on kernels that inline wait_for_vfork_done(). */
		if (awaits_completion && name && text_equal(name, "kernel_clone"))
			kind = WAIT_CHILD;
		awaits_completion = name && text_starts_with(name, "wait_for_completion");
	}
	return kind;
}

/* The library's frames tell, down to the first of the user's own, which knows what it called. */
static enum wait_kind by_futex_user(const struct stack_table *stacks,
				    const struct departure *departure)
{
	uint32_t stack = stack_skip(stacks, departure->stack, FRAME_KERNEL);

	for (int depth = 0; stack && depth < 12; depth++, stack = stack_caller(stacks, stack)) {
		const struct frame *frame = stack_frame(stacks, stack);
		enum wait_kind kind = match(futex_rules, frame->callee);

		if (!kind)
			kind = match(futex_rules, frame->function);
		/* glibc waits for a condition with a bit set, and then for its mutex without one.
		 */
		if (kind == WAIT_CONDVAR && (departure->arg1 & FUTEX_CMD_MASK) == FUTEX_WAIT &&
		    frame->module && text_equal(frame->module, "libc.so.6"))
			return WAIT_MUTEX;
		if (kind)
			return kind;
		if (!(frame->flags & FRAME_RUNTIME) && depth >= 2)
			break;
	}
	return WAIT_FUTEX;
}

enum wait_kind classify_departure(const struct stack_table *stacks,
				  const struct departure *departure)
{
	enum {
		SELECT = 1 + 23,
		PSELECT = 1 + 270
	};

	if (!state_is_blocked(departure->state))
		return WAIT_OTHER;
	if (departure->state == STATE_STOPPED)
		return WAIT_SIGNAL;
	if ((departure->syscall == SELECT || departure->syscall == PSELECT) &&
	    !(uint32_t)departure->arg0)
		return WAIT_SLEEP;

	enum wait_kind kind = by_kernel_frames(stacks, departure->stack);

	if (!kind)
		kind = by_syscall(departure->syscall);
	/* Only a mutex has priority inheritance. */
	if (is_futex(departure->syscall) && ((departure->arg1 & FUTEX_CMD_MASK) == FUTEX_LOCK_PI ||
					     (departure->arg1 & FUTEX_CMD_MASK) == FUTEX_LOCK_PI2))
		return WAIT_MUTEX;
	if (kind == WAIT_FUTEX)
		return by_futex_user(stacks, departure);
	if (!kind && departure->state == STATE_IO_WAIT)
		return departure->syscall ? WAIT_FILE : WAIT_PAGE_FAULT;
	return kind;
}

enum wait_kind wait_kind_of(const struct model *model, const struct wait *wait)
{
	const struct departure *departure = departure_of(model, wait);
	const struct arrival *arrival = arrival_of(model, wait);
	enum wait_kind kind = departure->kind;

	if (!arrival->waker_is_exiting || !arrival->waker)
		return kind;
	if (kind == WAIT_FUTEX &&
	    model_thread(model, arrival->waker)->pid == model_thread(model, departure->thread)->pid)
		return WAIT_JOIN;
	/* make waits for its children in pselect6(), and shells in sigsuspend(). */
	if ((kind == WAIT_POLL || kind == WAIT_SIGNAL || kind == WAIT_SLEEP) &&
	    stack_has_function(&model->stacks, model_stack(model, arrival->raw_stack),
			       "do_notify_parent"))
		return WAIT_CHILD;
	return kind;
}
