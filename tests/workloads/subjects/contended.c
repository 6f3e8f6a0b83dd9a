/*
 * contended SCENE: waits for locks in a known way. Each waiter is asleep before its lock is let go,
 * so the counts are exact. It prints "waited FUNCTION NS" for each wait.
 */
#include "planted.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum {
	CROWD = 6,
	ROUNDS = 5
};

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER, *chosen = &cache_lock;
static pthread_cond_t work_ready = PTHREAD_COND_INITIALIZER;
static uint32_t first_word, second_word;
static atomic_int arrived_tid;

#define WAITER(name, statement)                                          \
	FRAME static void *name(void *unused)                            \
	{                                                                \
		int64_t start = clock_ns(CLOCK_MONOTONIC);               \
		arrived_tid = gettid();                                  \
		statement;                                               \
		dprintf(1, "waited %s %lld\n", #name,                    \
			(long long)(clock_ns(CLOCK_MONOTONIC) - start)); \
		return unused;                                           \
	}

static long futex(uint32_t *word, int operation, uint32_t value, long more, uint32_t *other,
		  uint32_t last)
{
	return syscall(SYS_futex, word, operation | FUTEX_PRIVATE_FLAG, value, more, other, last);
}

static void lock_with_timeout(void)
{
	struct timespec deadline = deadline_in(200);

	MUST(pthread_mutex_timedlock(chosen, &deadline) == ETIMEDOUT);
}

static void wait_on_both(void)
{
	struct futex_waitv both[] = {
		{ .uaddr = (uintptr_t)&first_word, .flags = FUTEX_32 | FUTEX_PRIVATE_FLAG },
		{ .uaddr = (uintptr_t)&second_word, .flags = FUTEX_32 | FUTEX_PRIVATE_FLAG },
	};

	MUST(syscall(SYS_futex_waitv, both, 2, 0, NULL, 0) == 1);
}

WAITER(lookup, pthread_mutex_lock(chosen); pthread_mutex_unlock(chosen))
WAITER(give_up, lock_with_timeout())
WAITER(await_work, pthread_mutex_lock(chosen); pthread_cond_wait(&work_ready, chosen))
WAITER(plain_wait, futex(&first_word, FUTEX_WAIT, 0, 0, NULL, 0))
WAITER(bitset_wait, futex(&first_word, FUTEX_WAIT_BITSET, 0, 0, NULL, FUTEX_BITSET_MATCH_ANY))
WAITER(vector_wait, wait_on_both())

static pthread_t send_waiter(void *(*waiter)(void *))
{
	arrived_tid = 0;

	pthread_t thread = start_thread(waiter);

	while (!arrived_tid)
		nap(1);
	await_asleep(arrived_tid);
	return thread;
}

FRAME static void rebuild_cache(void)
{
	dprintf(1, "held rebuild_cache %lld\n", (long long)burn(60));
}

FRAME static void flush_cache(void)
{
	dprintf(1, "held flush_cache %lld\n", (long long)nap(60));
}

static void hold_against(int waiters)
{
	pthread_t threads[CROWD];

	pthread_mutex_lock(chosen);
	for (int i = 0; i < waiters; i++)
		threads[i] = send_waiter(lookup);
	rebuild_cache();
	flush_cache();
	pthread_mutex_unlock(chosen);
	for (int i = 0; i < waiters; i++)
		pthread_join(threads[i], NULL);
}

static void wake_later(void *(*waiter)(void *), uint32_t *word)
{
	pthread_t thread = send_waiter(waiter);

	flush_cache();
	flush_cache();
	if (waiter == plain_wait && word != &first_word)
		MUST(futex(&first_word, FUTEX_CMP_REQUEUE, 0, 1, word, 0) == 1);
	MUST(futex(word, FUTEX_WAKE, 1, 0, NULL, 0) == 1);
	pthread_join(thread, NULL);
}

FRAME static void inside_the_lock(void)
{
	for (volatile int i = 0; i < 20000; i++)
		;
}

FRAME static void outside_the_lock(void)
{
	for (volatile int i = 0; i < 40000; i++)
		;
}

static void *alternate(void *unused)
{
	for (int i = 0; i < 3000; i++) {
		pthread_mutex_lock(chosen);
		inside_the_lock();
		/* Makes sure of contention, even on one CPU. */
		if (i % 50 == 0)
			nap(1);
		pthread_mutex_unlock(chosen);
		outside_the_lock();
	}
	return unused;
}

static void alternate_in_threads(void)
{
	pthread_t threads[4];

	for (int i = 0; i < 4; i++)
		threads[i] = start_thread(alternate);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

static void set_up(pthread_mutex_t *lock, int protocol, int sharing)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, protocol);
	pthread_mutexattr_setpshared(&attributes, sharing);
	MUST(pthread_mutex_init(lock, &attributes) == 0);
}

/* With a file, the second process maps the lock at an address of its own. */
static void in_two_processes(int file)
{
	if (file >= 0) {
		MUST(ftruncate(file, 4096) == 0);
		chosen = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
		set_up(chosen, PTHREAD_PRIO_NONE, PTHREAD_PROCESS_SHARED);
	}
	hold_against(1);
	if (fork()) {
		wait(NULL);
		return;
	}
	if (file >= 0)
		chosen = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	hold_against(1);
}

static void play_futex_scene(char **argv)
{
	if (is_variant(argv, "plain"))
		wake_later(plain_wait, &first_word);
	if (is_variant(argv, "bitset"))
		wake_later(bitset_wait, &first_word);
	if (is_variant(argv, "requeue"))
		wake_later(plain_wait, &second_word);
	if (is_variant(argv, "waitv"))
		wake_later(vector_wait, &second_word);
}

int main(int argc, char **argv)
{
	play_futex_scene(argv);
	if (is_variant(argv, "inherit"))
		set_up(chosen, PTHREAD_PRIO_INHERIT, PTHREAD_PROCESS_PRIVATE);
	if (is_variant(argv, "rounds") || is_variant(argv, "inherit"))
		for (int i = 0; i < ROUNDS; i++)
			hold_against(1);
	if (is_variant(argv, "alternate"))
		alternate_in_threads();
	if (is_variant(argv, "crowd"))
		hold_against(CROWD);
	if (is_variant(argv, "private") || is_variant(argv, "shared"))
		in_two_processes(is_variant(argv, "shared") ? memfd_create("lock", 0) : -1);
	if (is_variant(argv, "timeout")) {
		pthread_mutex_lock(chosen);
		pthread_join(send_waiter(give_up), NULL);
	}
	if (is_variant(argv, "condition")) {
		pthread_t thread = send_waiter(await_work);

		flush_cache();
		pthread_cond_signal(&work_ready);
		pthread_join(thread, NULL);
	}
	if (is_variant(argv, "stuck")) {
		pthread_mutex_lock(chosen);
		send_waiter(lookup);
		send_waiter(lookup);
		dprintf(1, "ready\n");
		MUST(getchar() == EOF);
	}
}
