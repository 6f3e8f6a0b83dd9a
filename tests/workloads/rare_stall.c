/* One stall hides among 200,000 short waits of the same thread. It must keep its own stack. */
#include "planted.h"

enum {
	ROUNDS = 100000
};

static int ping[2], pong[2];

FRAME static void rotate_log(void)
{
	truth("timer", __func__, nap(120));
}

FRAME static void *echo(void *unused)
{
	char byte;

	for (int i = 0; i < ROUNDS; i++) {
		MUST(read(ping[0], &byte, 1) == 1);
		if (i == ROUNDS / 2)
			rotate_log();
		MUST(write(pong[1], &byte, 1) == 1);
	}
	return unused;
}

int main(void)
{
	pthread_t peer;
	char byte = 'x';

	MUST(pipe(ping) == 0 && pipe(pong) == 0);
	pthread_create(&peer, NULL, echo, NULL);
	for (int i = 0; i < ROUNDS; i++)
		MUST(write(ping[1], &byte, 1) == 1 && read(pong[0], &byte, 1) == 1);
	pthread_join(peer, NULL);
}
