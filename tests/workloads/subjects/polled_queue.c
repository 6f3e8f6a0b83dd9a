/*
 * Requests cross a queue that its reader polls, so no wake-up ties the two threads together. One
 * request is slow before it is queued, and prints how long that took.
 */
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <wallpath.h>

enum {
	REQUESTS = 20,
	SLOW_REQUEST = 7
};

static wallpath_span request;
static _Atomic wallpath_id queued;

static void nap_ms(long ms)
{
	nanosleep(&(struct timespec){ .tv_nsec = ms * 1000000 }, NULL);
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

__attribute__((noinline)) static void authenticate(void)
{
	uint64_t began_ns = now_ns();

	nap_ms(300);
	printf("slow %" PRIu64 "\n", now_ns() - began_ns);
}

static void *consume(void *unused)
{
	for (int done = 0; done < REQUESTS; done++) {
		while (!queued)
			nap_ms(1);
		wallpath_span_end(wallpath_span_begin_with(
			"app", "answer", &WALLPATH_DETAILS(.causes = { queued })));
		wallpath_span_end(request);
		queued = 0;
	}
	return unused;
}

int main(void)
{
	pthread_t consumer;

	if (!wallpath_instant("app", "start") || pthread_create(&consumer, NULL, consume, NULL))
		return 1;
	for (uint64_t id = 1; id <= REQUESTS; id++) {
		request = wallpath_span_begin_detached("app", "request",
						       &WALLPATH_DETAILS(.request = id));
		if (id == SLOW_REQUEST)
			authenticate();
		queued = wallpath_instant("app", "enqueue");
		while (queued)
			nap_ms(1);
	}
	return pthread_join(consumer, NULL);
}
