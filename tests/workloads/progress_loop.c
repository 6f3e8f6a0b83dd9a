/* main wakes on a timer again and again, until a busy worker signals. The worker is the cause. */
#include "planted.h"

#include <stdatomic.h>

enum {
	TICK_MS = 40
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t done = PTHREAD_COND_INITIALIZER;
static bool finished;
static int64_t building_ns;
static _Atomic int64_t tick_started_ns;

FRAME static void build_index(void)
{
	int64_t start = clock_ns(CLOCK_MONOTONIC);

	burn(400);
	/* A signal that came just as the timer had woken main would wake nobody, and be unseen. */
	while (!is_asleep(getpid()) ||
	       clock_ns(CLOCK_MONOTONIC) - tick_started_ns > TICK_MS / 2 * 1000000LL)
		burn(1);
	building_ns = clock_ns(CLOCK_MONOTONIC) - start;
}

static void *work(void *unused)
{
	build_index();
	pthread_mutex_lock(&lock);
	finished = true;
	pthread_cond_signal(&done);
	pthread_mutex_unlock(&lock);
	pause();
	return unused;
}

FRAME static void show_progress(void)
{
	decoy(__func__);
	pthread_mutex_lock(&lock);
	while (!finished) {
		struct timespec deadline = deadline_in(TICK_MS);

		tick_started_ns = clock_ns(CLOCK_MONOTONIC);
		pthread_cond_timedwait(&done, &lock, &deadline);
	}
	pthread_mutex_unlock(&lock);
}

int main(void)
{
	start_thread(work);
	show_progress();
	truth("cpu", "build_index", building_ns);
}
