/*
 * main waits in one way for a helper that works. The helper is the cause, and the wait is named.
 * Variants: mutex, rwlock, condvar, timed_condvar, semaphore, barrier, join, futex, waitid, pipe,
 * socket, socket_read, flock, poll, epoll, sigwait, sigsuspend.
 */
#include "planted.h"

#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/syscall.h>

struct hand_off {
	const char *name, *wait_kind;
	void (*wait)(void);
	void (*release)(void); /* NULL if the helper's end is what main waits for */
	bool in_a_child;
};

static const struct hand_off *chosen;
static pid_t main_tid;
static pthread_t helper;
static atomic_int locks_are_held, finished;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condvar = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t semaphore;
static sigset_t user_signal;
static int pipe_ends[2], socket_ends[2], file_ends[2];
static char byte;

static void wait_mutex(void)
{
	pthread_mutex_lock(&mutex);
}

static void release_mutex(void)
{
	pthread_mutex_unlock(&mutex);
}

static void wait_rwlock(void)
{
	pthread_rwlock_rdlock(&rwlock);
}

static void release_rwlock(void)
{
	pthread_rwlock_unlock(&rwlock);
}

static void wait_condvar(void)
{
	pthread_mutex_lock(&guard);
	while (!finished)
		pthread_cond_wait(&condvar, &guard);
}

static void wait_timed_condvar(void)
{
	struct timespec deadline = deadline_in(100000);

	pthread_mutex_lock(&guard);
	while (!finished)
		pthread_cond_timedwait(&condvar, &guard, &deadline);
}

static void release_condvar(void)
{
	pthread_mutex_lock(&guard);
	finished = 1;
	pthread_cond_signal(&condvar);
	pthread_mutex_unlock(&guard);
}

static void wait_semaphore(void)
{
	sem_wait(&semaphore);
}

static void release_semaphore(void)
{
	sem_post(&semaphore);
}

static void meet_at_barrier(void)
{
	pthread_barrier_wait(&barrier);
}

static void wait_join(void)
{
	pthread_join(helper, NULL);
}

static void wait_futex(void)
{
	while (!finished)
		syscall(SYS_futex, &finished, FUTEX_WAIT_PRIVATE, 0, NULL);
}

static void release_futex(void)
{
	finished = 1;
	syscall(SYS_futex, &finished, FUTEX_WAKE_PRIVATE, 1);
}

static void wait_child(void)
{
	MUST(waitid(P_ALL, 0, &(siginfo_t){ 0 }, WEXITED) == 0);
}

static void wait_pipe(void)
{
	MUST(read(pipe_ends[0], &byte, 1) == 1);
}

static void release_pipe(void)
{
	MUST(write(pipe_ends[1], "x", 1) == 1);
}

static void wait_socket(void)
{
	MUST(recv(socket_ends[0], &byte, 1, 0) == 1);
}

static void wait_socket_read(void)
{
	MUST(read(socket_ends[0], &byte, 1) == 1);
}

static void release_socket(void)
{
	MUST(write(socket_ends[1], "x", 1) == 1);
}

static void wait_flock(void)
{
	MUST(flock(file_ends[0], LOCK_EX) == 0);
}

static void release_flock(void)
{
	MUST(flock(file_ends[1], LOCK_UN) == 0);
}

static void wait_poll(void)
{
	MUST(poll(&(struct pollfd){ .fd = pipe_ends[0], .events = POLLIN }, 1, -1) == 1);
}

static void wait_epoll(void)
{
	struct epoll_event event = { .events = EPOLLIN };
	int set = epoll_create1(0);

	MUST(epoll_ctl(set, EPOLL_CTL_ADD, pipe_ends[0], &event) == 0);
	MUST(epoll_wait(set, &event, 1, -1) == 1);
}

static void wait_sigwait(void)
{
	MUST(sigwaitinfo(&user_signal, NULL) == SIGUSR1);
}

static void ignore(int number)
{
}

static void wait_sigsuspend(void)
{
	sigset_t none;

	sigemptyset(&none);
	sigsuspend(&none);
}

static void release_signal(void)
{
	kill(main_tid, SIGUSR1);
}

static const struct hand_off hand_offs[] = {
	{ "mutex", "mutex", wait_mutex, release_mutex },
	{ "rwlock", "rwlock", wait_rwlock, release_rwlock },
	{ "condvar", "condvar", wait_condvar, release_condvar },
	{ "timed_condvar", "condvar", wait_timed_condvar, release_condvar },
	{ "semaphore", "semaphore", wait_semaphore, release_semaphore },
	{ "barrier", "barrier", meet_at_barrier, meet_at_barrier },
	{ "join", "join", wait_join },
	{ "futex", "futex", wait_futex, release_futex },
	{ "waitid", "child", wait_child, .in_a_child = true },
	{ "pipe", "pipe", wait_pipe, release_pipe, .in_a_child = true },
	{ "socket", "socket", wait_socket, release_socket, .in_a_child = true },
	{ "socket_read", "socket", wait_socket_read, release_socket },
	{ "flock", "file_lock", wait_flock, release_flock, .in_a_child = true },
	{ "poll", "poll", wait_poll, release_pipe },
	{ "epoll", "poll", wait_epoll, release_pipe },
	{ "sigwait", "signal", wait_sigwait, release_signal, .in_a_child = true },
	{ "sigsuspend", "signal", wait_sigsuspend, release_signal, .in_a_child = true },
	{ 0 },
};

FRAME static int64_t produce_result(void)
{
	return burn(200);
}

static void *help(void *unused)
{
	pthread_mutex_lock(&mutex);
	pthread_rwlock_wrlock(&rwlock);
	locks_are_held = 1;
	await_asleep(main_tid);
	truth("cpu", "produce_result", produce_result());
	if (chosen->release)
		chosen->release();
	return unused;
}

FRAME static void await_result(void)
{
	chosen->wait();
}

int main(int argc, char **argv)
{
	for (chosen = hand_offs; !is_variant(argv, chosen->name); chosen++)
		MUST(chosen[1].name);
	main_tid = gettid();
	via_wait("await_result", chosen->wait_kind);

	sem_init(&semaphore, 0, 0);
	pthread_barrier_init(&barrier, NULL, 2);
	sigaddset(&user_signal, SIGUSR1);
	signal(SIGUSR1, ignore);
	sigprocmask(SIG_BLOCK, &user_signal, NULL);
	MUST(pipe(pipe_ends) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, socket_ends) == 0);
	for (int i = 0; i < 2; i++)
		file_ends[i] = open("lock", O_RDWR | O_CREAT, 0600);
	MUST(flock(file_ends[1], LOCK_EX) == 0 && unlink("lock") == 0);

	if (!chosen->in_a_child) {
		helper = start_thread(help);
		while (!locks_are_held)
			sched_yield();
	} else if (fork() == 0) {
		help(NULL);
		return 0;
	}
	await_result();
}
