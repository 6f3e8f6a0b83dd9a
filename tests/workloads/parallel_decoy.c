/*
 * A worker's sleep sets the run time. main's own work overlaps it, and another thread spins on
 * the CPU where the timer fires: a CPU profile shows only those two.
 */
#include "planted.h"
#include <stdatomic.h>

static atomic_bool finished;

FRAME static void *retry_backoff(void *unused)
{
	truth("timer", __func__, nap(500));
	return unused;
}

FRAME static void *bystander(void *unused)
{
	decoy(__func__);
	while (!finished)
		;
	return unused;
}

FRAME static void overlapped_work(void)
{
	decoy(__func__);
	keep_busy(100);
}

int main(void)
{
	pthread_t worker, spinner;

	stay_on_this_cpu();
	pthread_create(&worker, NULL, retry_backoff, NULL);
	nap(2); /* lets the worker start its sleep before the CPU gets busy */
	pthread_create(&spinner, NULL, bystander, NULL);
	overlapped_work();
	pthread_join(worker, NULL);
	finished = 1;
}
