/*
 * A process to attach to. Its thread `ticker` works and sleeps by turns, and `parked` never wakes.
 * It prints "ready PID TICKER PARKED", then obeys the bytes of its input and answers each:
 *   f  forks a child that works
 *   b  starts a thread that blocks for good
 * At the end of its input it prints "done".
 */
#include "planted.h"

#include <stdatomic.h>

static atomic_int started_tid;

static void announce(const char *name)
{
	pthread_setname_np(pthread_self(), name);
	started_tid = gettid();
}

FRAME static void tick_work(void)
{
	burn(4);
}

FRAME static void tick_sleep(void)
{
	nap(4);
}

static void *tick(void *unused)
{
	announce("ticker");
	for (;;) {
		tick_work();
		tick_sleep();
	}
	return unused;
}

FRAME static void park_inner(void)
{
	pause();
}

FRAME static void *park_early(void *unused)
{
	announce("parked");
	park_inner();
	return unused;
}

FRAME static void *park_late(void *unused)
{
	announce("latecomer");
	park_inner();
	return unused;
}

/* Returns once the thread has gone to sleep. */
static pid_t launch(void *(*function)(void *))
{
	started_tid = 0;
	start_thread(function);
	while (!started_tid || !is_asleep(started_tid))
		nap(1);
	return started_tid;
}

FRAME static pid_t forked_work(void)
{
	pid_t child = fork();

	if (!child) {
		burn(100);
		_exit(0);
	}
	return waitpid(child, NULL, 0);
}

FRAME static void obey(void)
{
	char order;

	while (read(0, &order, 1) == 1)
		dprintf(1, "%d\n", order == 'f' ? forked_work() : launch(park_late));
}

int main(void)
{
	pid_t ticker = launch(tick), parked = launch(park_early);

	dprintf(1, "ready %d %d %d\n", getpid(), ticker, parked);
	obey();
	dprintf(1, "done\n");
}
