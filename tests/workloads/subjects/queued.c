/*
 * queued CPU MS: works for MS of CPU time on that CPU, and prints "queued NS" as the kernel counts
 * it, and "held_back NS", all the time that it was not running. With 0, it works until it is
 * killed.
 */
#include "planted.h"

int main(int argc, char **argv)
{
	char text[128] = { 0 };
	cpu_set_t one_cpu;

	MUST(argc == 3);
	CPU_ZERO(&one_cpu);
	CPU_SET(strtol(argv[1], NULL, 10), &one_cpu);
	MUST(sched_setaffinity(0, sizeof(one_cpu), &one_cpu) == 0);

	int ms = (int)strtol(argv[2], NULL, 10);
	int64_t before = queued_ns(),
		start = clock_ns(CLOCK_MONOTONIC) - clock_ns(CLOCK_THREAD_CPUTIME_ID);

	dprintf(1, "ready\n");
	burn(ms ? ms : 1000000);
	snprintf(
		text, sizeof(text), "queued %lld\nheld_back %lld\n",
		(long long)(queued_ns() - before),
		(long long)(clock_ns(CLOCK_MONOTONIC) - clock_ns(CLOCK_THREAD_CPUTIME_ID) - start));
	dprintf(1, "%s", text);
}
