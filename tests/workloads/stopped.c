/* The program is stopped by SIGSTOP until a timer sends it SIGCONT. */
#include "planted.h"

FRAME static void suspend_self(void)
{
	int64_t start = clock_ns(CLOCK_MONOTONIC);

	raise(SIGSTOP);
	truth("stopped", __func__, clock_ns(CLOCK_MONOTONIC) - start);
}

int main(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT };
	struct timespec period = { .tv_nsec = 300000000 };
	timer_t timer;

	MUST(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
	MUST(timer_settime(timer, 0, &(struct itimerspec){ period, period }, NULL) == 0);
	suspend_self();
}
