/*
 * main works, then tells a helper to stop and waits for its end. The helper ran all along, but
 * only because main did: main's work is the cause.
 * Variants: sleep_poll, spin, timed_wait, killed_child.
 */
#include "planted.h"

#include <stdatomic.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t stop_asked = PTHREAD_COND_INITIALIZER;
static atomic_bool stop;

FRAME static void *sleep_poll(void *unused)
{
	decoy(__func__);
	while (!stop)
		nap(3);
	return unused;
}

FRAME static void *spin(void *unused)
{
	decoy(__func__);
	while (!stop)
		;
	/* Long enough that main is waiting by the time this thread ends. */
	burn(2);
	return unused;
}

FRAME static void *timed_wait(void *unused)
{
	decoy(__func__);
	pthread_mutex_lock(&lock);
	while (!stop) {
		struct timespec deadline = deadline_in(10);

		pthread_cond_timedwait(&stop_asked, &lock, &deadline);
	}
	pthread_mutex_unlock(&lock);
	return unused;
}

FRAME static void real_work(void)
{
	truth("cpu", __func__, burn(500));
}

static void dismiss_thread(void *(*function)(void *))
{
	pthread_t helper = start_thread(function);

	real_work();
	pthread_mutex_lock(&lock);
	stop = true;
	pthread_cond_signal(&stop_asked);
	pthread_mutex_unlock(&lock);
	pthread_join(helper, NULL);
}

static void dismiss_child(void)
{
	pid_t child = fork();

	MUST(child >= 0);
	if (!child)
		spin(NULL);
	real_work();
	MUST(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
}

int main(int argc, char **argv)
{
	if (is_variant(argv, "killed_child"))
		dismiss_child();
	else if (is_variant(argv, "sleep_poll"))
		dismiss_thread(sleep_poll);
	else
		dismiss_thread(is_variant(argv, "spin") ? spin : timed_wait);
}
