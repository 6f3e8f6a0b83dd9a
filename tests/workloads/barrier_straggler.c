/* Three threads meet at a barrier twice. Each time only the last to arrive is the cause. */
#include "planted.h"

static pthread_barrier_t phase_end;

FRAME static void light_share(void)
{
	keep_busy(40);
}

FRAME static void slow_in_first_phase(void)
{
	truth("cpu", __func__, burn(300));
}

FRAME static void slow_in_second_phase(void)
{
	truth("cpu", __func__, burn(300));
}

static void *first_worker(void *unused)
{
	slow_in_first_phase();
	pthread_barrier_wait(&phase_end);
	light_share();
	pthread_barrier_wait(&phase_end);
	return unused;
}

static void *second_worker(void *unused)
{
	light_share();
	pthread_barrier_wait(&phase_end);
	slow_in_second_phase();
	pthread_barrier_wait(&phase_end);
	return unused;
}

int main(void)
{
	decoy("light_share");
	pthread_barrier_init(&phase_end, NULL, 3);
	start_thread(first_worker);
	start_thread(second_worker);
	for (int phase = 0; phase < 2; phase++) {
		light_share();
		pthread_barrier_wait(&phase_end);
	}
}
