/* Prints its pid, then waits for a byte of input that some other program must send. */
#include "planted.h"

FRAME static void await_input(void)
{
	int64_t start = clock_ns(CLOCK_MONOTONIC);
	char byte;

	MUST(read(0, &byte, 1) == 1);
	truth("external", __func__, clock_ns(CLOCK_MONOTONIC) - start);
}

int main(void)
{
	dprintf(1, "%d\n", getpid());
	await_input();
}
