/*
 * ping_pong SWITCHES [DELAY_MS]: a tracer's worst case, two threads on one CPU that do nothing but
 * switch. The delay is for a tracer that attaches by pid.
 */
#include "planted.h"

#include <sys/resource.h>

static int ping[2], pong[2];

FRAME static void *echo(void *unused)
{
	char byte;

	while (read(ping[0], &byte, 1) == 1)
		MUST(write(pong[1], &byte, 1) == 1);
	return unused;
}

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) / 2 : 0;
	struct rusage usage;
	char byte = 'x';

	stay_on_this_cpu();
	MUST(rounds > 0 && pipe(ping) == 0 && pipe(pong) == 0);
	start_thread(echo);
	nap(argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0);

	int64_t start = clock_ns(CLOCK_MONOTONIC);

	for (long i = 0; i < rounds; i++)
		MUST(write(ping[1], &byte, 1) == 1 && read(pong[0], &byte, 1) == 1);
	printf("ns_per_switch %lld\n",
	       (long long)(clock_ns(CLOCK_MONOTONIC) - start) / (2 * rounds));
	getrusage(RUSAGE_SELF, &usage);
	printf("switches %ld\n", usage.ru_nvcsw + usage.ru_nivcsw);
}
