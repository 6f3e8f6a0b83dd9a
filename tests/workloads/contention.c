/* main needs little CPU time, but shares its CPU with three threads that never rest. */
#include "planted.h"

static void *hog(void *unused)
{
	pthread_setname_np(pthread_self(), "hog");
	burn(100000);
	return unused;
}

FRAME static int64_t starved_work(void)
{
	return burn(120);
}

int main(void)
{
	stay_on_this_cpu();
	for (int i = 0; i < 3; i++)
		start_thread(hog);

	int64_t queued_before = queued_ns(), took_ns = starved_work();

	dprintf(1, "queued %lld\n", (long long)(queued_ns() - queued_before));
	truth("runqueue", "starved_work", took_ns);
}
