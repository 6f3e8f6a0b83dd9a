/*
 * A thread far beyond its budget of stacks waits once for long, at the instruction and stack
 * pointer of its short waits, but from another caller. That wait must not borrow their stack.
 * Variants: sleep, pipe.
 */
#include "planted.h"

#include <sys/prctl.h>

enum {
	SHORT_WAITS = 10000,
	STALL_MS = 40
};

static int ask[2], reply[2];
static bool through_pipe;
static void *depth;

FRAME static int64_t stall(void)
{
	return nap(STALL_MS);
}

static void *answer(void *unused)
{
	char is_long;

	while (read(ask[0], &is_long, 1) == 1) {
		if (is_long)
			truth("timer", "stall", stall());
		MUST(write(reply[1], "x", 1) == 1);
	}
	return unused;
}

FRAME static void wait_once(char is_long)
{
	struct timespec length = { .tv_nsec = is_long ? STALL_MS * 1000000L : 10000 };

	MUST(!depth || depth == __builtin_dwarf_cfa());
	depth = __builtin_dwarf_cfa();
	if (through_pipe)
		MUST(write(ask[1], &is_long, 1) == 1 && read(reply[0], &is_long, 1) == 1);
	else
		nanosleep(&length, NULL);
}

FRAME static void usual_caller(void)
{
	wait_once(false);
}

FRAME static void rare_caller(void)
{
	wait_once(true);
}

int main(int argc, char **argv)
{
	through_pipe = is_variant(argv, "pipe");
	prctl(PR_SET_TIMERSLACK, 1);
	stay_on_this_cpu();
	MUST(pipe(ask) == 0 && pipe(reply) == 0);
	start_thread(answer);
	for (int i = 0; i < SHORT_WAITS; i++)
		usual_caller();

	int64_t start = clock_ns(CLOCK_MONOTONIC);

	rare_caller();

	int64_t stalled_ns = clock_ns(CLOCK_MONOTONIC) - start;

	for (int i = 0; i < SHORT_WAITS / 10; i++)
		usual_caller();
	if (through_pipe)
		via_wait("rare_caller", "pipe");
	else
		truth("timer", "rare_caller", stalled_ns);
}
