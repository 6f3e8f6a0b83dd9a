/* The library's start, fork and end. */
#include "process.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

/* It starts open, so that the first event starts the library and no constructor is needed. */
volatile unsigned char wallpath_gate[CLIENT_PAGE_BYTES] __attribute__((aligned(CLIENT_PAGE_BYTES)));

struct process process = { .lock = PTHREAD_MUTEX_INITIALIZER };

int process_complain(int code, const char *format, ...)
{
	va_list arguments;

	if (*process.problem)
		return -code;
	va_start(arguments, format);
	vsnprintf(process.problem, sizeof(process.problem), format, arguments);
	va_end(arguments);
	return -code;
}

struct caller {
	int error, cancel_state;
	bool was_busy;
};

/* A signal handler's event, or a cancellation, must not find the lock held by its own thread. */
static struct caller enter(void)
{
	struct caller caller = { .error = errno, .was_busy = emit_set_busy(true) };

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &caller.cancel_state);
	pthread_mutex_lock(&process.lock);
	return caller;
}

static void leave(const struct caller *caller)
{
	pthread_mutex_unlock(&process.lock);
	pthread_setcancelstate(caller->cancel_state, NULL);
	emit_set_busy(caller->was_busy);
	errno = caller->error;
}

#define LOCKED __attribute__((cleanup(leave), unused)) const struct caller caller = enter()

static void before_fork(void)
{
	emit_set_busy(true);
	pthread_mutex_lock(&process.lock);
	alone_lock();
}

static void after_fork(void)
{
	alone_unlock();
	pthread_mutex_unlock(&process.lock);
	emit_set_busy(false);
}

/* The child shares nothing with its parent, and starts afresh at its first event. */
static void in_child(void)
{
	if (process.has_started) {
		(void)mmap((void *)wallpath_gate, CLIENT_PAGE_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
		emit_forget();
		alone_forget();
		memory_forget();
		process.has_started = false;
		process.is_fork = true;
	}
	after_fork();
}

static void prepare(void)
{
	emit_prepare();
	pthread_atfork(before_fork, after_fork, in_child);
}

static void prepare_once(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, prepare);
}

static int start(void)
{
	options_apply_environment();
	process.failure = -(process.output ? alone_start() : recorder_offer());
	if (process.failure) {
		memory_forget();
		wallpath_gate[0] = 1;
	}
	STORE(process.has_started, true);
	return -process.failure;
}

bool process_start(void)
{
	if (!LOAD(process.has_started)) {
		prepare_once();
		LOCKED;
		if (!process.has_started)
			start();
	}
	return process.memory;
}

void process_wake_reader(void)
{
	int error = errno;

	if (process.output)
		alone_wake();
	else
		recorder_wake();
	errno = error;
}

int wallpath_configure(const struct wallpath_options *options)
{
	prepare_once();
	LOCKED;
	if (process.has_started)
		return process_complain(EBUSY, "wallpath_configure must come before any event");

	int result = options ? options_apply(options) : 0;

	return result ? result : start();
}

int wallpath_flush(void)
{
	LOCKED;
	return process.failure ? -process.failure : alone_flush();
}

int wallpath_finish(void)
{
	LOCKED;
	return process.failure ? -process.failure : alone_finish();
}

const char *wallpath_error(void)
{
	LOCKED;
	return *process.problem ? process.problem : NULL;
}

/* It runs after the program's own destructors and exit handlers, which may have events. */
__attribute__((destructor(101))) static void at_exit(void)
{
	/* A signal handler may call exit() while its thread holds the lock. */
	if (!emit_set_busy(false) && process.output)
		wallpath_finish();
}
