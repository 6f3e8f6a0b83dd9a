/*
 * One thread waits for each kind of thing in turn, in a function of its own, while main ends the
 * wait from `release`. It prints "wait FUNCTION NS KIND OBJECT", where OBJECT is what a profiler
 * should say that it waited on.
 */
#include "planted.h"

#include <arpa/inet.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER, guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t work_ready = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t phase;
static sem_t slots;
static struct {
	char before[0x28];
	pthread_mutex_t lock;
} pool = { .lock = PTHREAD_MUTEX_INITIALIZER };
static pthread_mutex_t *heap_lock;
static int ends[2];
static atomic_int waiter_tid;
static char byte, object[4200];

/* Defines a function that waits, and the statement that ends the wait. */
#define WAIT(name, waiting, releasing)         \
	FRAME static void name(void)           \
	{                                      \
		waiting;                       \
	}                                      \
	FRAME static void release_##name(void) \
	{                                      \
		releasing;                     \
	}

#define READ MUST(read(ends[0], &byte, 1) == 1)
#define WRITE MUST(write(ends[1], "x", 1) == 1)

WAIT(on_mutex, pthread_mutex_lock(&cache_lock), pthread_mutex_unlock(&cache_lock))
WAIT(on_member, pthread_mutex_lock(&pool.lock), pthread_mutex_unlock(&pool.lock))
WAIT(on_heap, pthread_mutex_lock(heap_lock), pthread_mutex_unlock(heap_lock))
WAIT(on_rwlock, pthread_rwlock_rdlock(&table_lock), pthread_rwlock_unlock(&table_lock))
WAIT(on_condvar, pthread_mutex_lock(&guard);
     pthread_cond_wait(&work_ready, &guard), pthread_cond_signal(&work_ready))
WAIT(on_semaphore, sem_wait(&slots), sem_post(&slots))
WAIT(on_barrier, pthread_barrier_wait(&phase), pthread_barrier_wait(&phase))
WAIT(on_pipe, READ, WRITE)
WAIT(on_fifo, READ, WRITE)
WAIT(on_tcp, READ, WRITE)
WAIT(on_unix, READ, WRITE)
WAIT(on_epoll, MUST(epoll_wait(ends[0], &(struct epoll_event){ 0 }, 1, -1) == 1), WRITE)
WAIT(on_flock, MUST(flock(ends[0], LOCK_EX) == 0), MUST(flock(ends[1], LOCK_UN) == 0))
WAIT(on_record_lock, MUST(fcntl(ends[0], F_OFD_SETLKW, &(struct flock){ .l_type = F_WRLCK }) == 0),
     close(ends[1]))

static void (*current)(void);
static int64_t waited_ns;

static void *wait_once(void *unused)
{
	int64_t start = clock_ns(CLOCK_MONOTONIC);

	waiter_tid = gettid();
	current();
	waited_ns = clock_ns(CLOCK_MONOTONIC) - start;
	return unused;
}

static void play(void (*waiting)(void), void (*releasing)(void), const char *name, const char *kind)
{
	current = waiting;
	waiter_tid = 0;

	pthread_t thread = start_thread(wait_once);

	while (!waiter_tid)
		nap(1);
	await_asleep(waiter_tid);
	nap(150);
	releasing();
	pthread_join(thread, NULL);
	dprintf(1, "wait %s %lld %s %s\n", name, (long long)waited_ns, kind, object);
}

#define PLAY(name, kind, ...) \
	(snprintf(object, sizeof(object), __VA_ARGS__), play(name, release_##name, #name, kind))

static void connect_ends(struct sockaddr *address, socklen_t size)
{
	int listener = socket(address->sa_family, SOCK_STREAM, 0);

	MUST(bind(listener, address, size) == 0 && listen(listener, 1) == 0);
	MUST(getsockname(listener, address, &(socklen_t){ size }) == 0);
	ends[0] = socket(address->sa_family, SOCK_STREAM, 0);
	MUST(connect(ends[0], address, size) == 0);
	ends[1] = accept(listener, NULL, NULL);
}

static void open_ends(const char *path)
{
	for (int i = 0; i < 2; i++)
		MUST((ends[i] = open(path, O_RDWR | O_CREAT, 0600)) >= 0);
}

static void play_locks(void)
{
	heap_lock = calloc(1, sizeof(pthread_mutex_t));
	pthread_mutex_lock(&cache_lock);
	PLAY(on_mutex, "mutex", "cache_lock");
	pthread_mutex_lock(&pool.lock);
	PLAY(on_member, "mutex", "pool+0x28");
	pthread_mutex_lock(heap_lock);
	PLAY(on_heap, "mutex", "%p, first waited on in on_heap (every_wait.c:*)",
	     (void *)heap_lock);
	pthread_rwlock_wrlock(&table_lock);
	PLAY(on_rwlock, "rwlock", "table_lock");
	PLAY(on_condvar, "condvar", "work_ready");
	sem_init(&slots, 0, 0);
	PLAY(on_semaphore, "semaphore", "slots");
	pthread_barrier_init(&phase, NULL, 2);
	PLAY(on_barrier, "barrier", "phase");
}

static void play_descriptors(const char *here)
{
	struct sockaddr_in internet = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	struct sockaddr_un local = { AF_UNIX, "control.sock" };
	struct stat status;

	MUST(pipe(ends) == 0 && fstat(ends[0], &status) == 0);
	PLAY(on_pipe, "pipe", "pipe:?%lu?", status.st_ino);

	int watcher = epoll_create1(0);

	MUST(epoll_ctl(watcher, EPOLL_CTL_ADD, ends[0], &(struct epoll_event){ EPOLLIN }) == 0);
	ends[0] = watcher;
	PLAY(on_epoll, "poll", "None");
	MUST(mkfifo("queue", 0600) == 0);
	open_ends("queue");
	PLAY(on_fifo, "pipe", "%s/queue", here);
	connect_ends((void *)&internet, sizeof(internet));
	PLAY(on_tcp, "socket", "tcp to 127.0.0.1:%d", ntohs(internet.sin_port));
	connect_ends((void *)&local, sizeof(local));
	PLAY(on_unix, "socket", "unix socket control.sock with every_wait (pid %d)", getpid());
	open_ends("journal.lock");
	MUST(flock(ends[1], LOCK_EX) == 0);
	PLAY(on_flock, "file_lock", "%s/journal.lock", here);
	open_ends("index.lock");
	MUST(fcntl(ends[1], F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK }) == 0);
	PLAY(on_record_lock, "file_lock", "%s/index.lock", here);
}

int main(void)
{
	char here[4096];

	MUST(getcwd(here, sizeof(here)));
	play_locks();
	play_descriptors(here);
}
