/* Offers the process's memory to `wallpath record`, whether it is there now or attaches later. */
#include "process.h"
#include "wire/doorbell.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

_Static_assert(DOORBELL_ANSWER == SIGURG, "the recorder sends another signal");

/* The recorder attaches in well under a millisecond, unless it is starved or stopped. */
enum {
	HELLO_INTERVAL_MS = 50,
	HELLOS_MAX = 20,
};

static void ring_doorbell(uint64_t reason, int fd)
{
	char name[16];

	if (prctl(PR_GET_NAME, name) == 0)
		prctl(PR_SET_NAME, name, reason, (long)fd);
}

void recorder_wake(void)
{
	ring_doorbell(DOORBELL_DRAIN, 0);
}

static bool recorder_answers(int fd)
{
	sigset_t answer, blocked, pending;

	sigemptyset(&answer);
	sigaddset(&answer, DOORBELL_ANSWER);
	pthread_sigmask(SIG_BLOCK, &answer, &blocked);
	sigpending(&pending);
	ring_doorbell(DOORBELL_HELLO, fd);

	/* One that was pending already is the program's own. */
	bool has_answered = !sigismember(&pending, DOORBELL_ANSWER) &&
			    sigtimedwait(&answer, NULL, &(struct timespec){ 0 }) == DOORBELL_ANSWER;

	pthread_sigmask(SIG_SETMASK, &blocked, NULL);
	return has_answered;
}

/* Without this wait, a process could be gone before the recorder had its memory. */
static void await_recorder(int fd)
{
	const struct timespec pause = { .tv_nsec = HELLO_INTERVAL_MS * NS_PER_MS };

	for (int i = 0; i < HELLOS_MAX && !LOAD(process.memory->session) && recorder_answers(fd);
	     i++)
		syscall(SYS_futex, &process.memory->session, FUTEX_WAIT, 0, &pause);
}

/* The seals promise the recorder that no access of its own can fault. */
static int share(int fd)
{
	struct rlimit file_size = { RLIM_INFINITY };

	getrlimit(RLIMIT_FSIZE, &file_size);

	size_t size_bytes = memory_size_bytes(file_size.rlim_cur);

	if (ftruncate(fd, (off_t)size_bytes) ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		return -errno;

	int result = memory_map(fd, size_bytes);

	if (result)
		return result;
	await_recorder(fd);
	/* This comes last, so that other threads' first events wait for the recorder too. */
	return mmap((void *)wallpath_gate, CLIENT_PAGE_BYTES, PROT_READ | PROT_WRITE,
		    MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED ?
		       -errno :
		       0;
}

int recorder_offer(void)
{
	int fd = memfd_create(CLIENT_MEMFD_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	int result = fd < 0 ? -errno : share(fd);

	if (fd >= 0)
		close(fd);
	return result ? process_complain(-result, "cannot make memory for a recorder: %s",
					 strerror(-result)) :
			0;
}
