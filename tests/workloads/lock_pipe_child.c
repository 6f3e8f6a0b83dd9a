/* main waits for a mutex, whose holder waits on a pipe, whose writer is a busy child process. */
#include "planted.h"

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t lock_is_held;
static int reply[2];

FRAME static void slow_checksum(void)
{
	truth("cpu", __func__, burn(400));
}

FRAME static void *refresh_cache(void *unused)
{
	char byte;

	pthread_mutex_lock(&cache_lock);
	pthread_barrier_wait(&lock_is_held);
	MUST(read(reply[0], &byte, 1) == 1);
	pthread_mutex_unlock(&cache_lock);
	return unused;
}

FRAME static void handle_request(void)
{
	pthread_mutex_lock(&cache_lock);
	pthread_mutex_unlock(&cache_lock);
}

int main(void)
{
	pthread_t holder;

	MUST(pipe(reply) == 0);
	if (fork() == 0) {
		slow_checksum();
		return write(reply[1], "x", 1) != 1;
	}
	pthread_barrier_init(&lock_is_held, NULL, 2);
	pthread_create(&holder, NULL, refresh_cache, NULL);
	pthread_barrier_wait(&lock_is_held);
	via_wait("handle_request", "mutex");
	via_wait("refresh_cache", "pipe");
	handle_request(); /* no join and no wait after this: they would be a second way to the child
			   */
}
