/*
 * span_cost wallpath|lttng|branch: prints the CPU time of one event, in ns.
 * span_cost paced: two threads each make a million events a second; prints the rate they reached.
 */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "span_probe.h"

#include <wallpath.h>

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* Bursts with pauses between, so that neither tracer is timed while it drops. */
enum {
	BURST = 1000,
	BURSTS = 1000,
	PACED_BURSTS = 2000,
};

static volatile unsigned char flag;

static long now_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* The loops are unrolled, or where each happens to lie would outweigh a disabled event. */
static void with_wallpath(void)
{
#pragma GCC unroll 8
	for (long i = 0; i < BURST; i++)
		wallpath_counter("bench", "step", i);
}

static void with_lttng(void)
{
#pragma GCC unroll 8
	for (long i = 0; i < BURST; i++)
		lttng_ust_tracepoint(bench, step, i);
}

static void with_branch(void)
{
#pragma GCC unroll 8
	for (long i = 0; i < BURST; i++)
		if (__builtin_expect(flag, 0))
			printf("%ld\n", i);
}

static void sleep_until(long time_ns)
{
	struct timespec until = { time_ns / 1000000000, time_ns % 1000000000 };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

/* Returns the CPU time of the bursts, less that of reading the clock. */
static long run(void (*burst)(void), long bursts)
{
	long start_ns = now_ns(CLOCK_MONOTONIC), spent_ns = 0;

	for (long i = 1; i <= bursts; i++) {
		long idle_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
		long before_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);

		burst();
		spent_ns += now_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns - (before_ns - idle_ns);
		sleep_until(start_ns + i * BURST * 1000);
	}
	return spent_ns;
}

static void *run_paced(void *unused)
{
	run(with_wallpath, PACED_BURSTS);
	return NULL;
}

int main(int argc, char **argv)
{
	const char *mode = argv[argc - 1];
	void (*burst)(void) = strcmp(mode, "lttng") == 0  ? with_lttng :
			      strcmp(mode, "branch") == 0 ? with_branch :
							    with_wallpath;
	long start_ns = now_ns(CLOCK_MONOTONIC);
	pthread_t other;

	if (strcmp(mode, "paced") != 0) {
		/* The first pass over a buffer takes its page faults. */
		run(burst, BURSTS / 3);
		printf("%f\n", (double)run(burst, BURSTS) / BURSTS / BURST);
		return 0;
	}
	pthread_create(&other, NULL, run_paced, NULL);
	run_paced(NULL);
	pthread_join(other, NULL);
	printf("%f\n", 1e9 * PACED_BURSTS * BURST / (double)(now_ns(CLOCK_MONOTONIC) - start_ns));
	return 0;
}
