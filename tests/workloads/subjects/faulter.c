/*
 * Takes a known number of page faults. For each line of input, PAGES are touched by each of: the
 * main thread, a thread that has been there from the start, a new thread, and a new process.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	PAGES = 5000,
	PAGE_BYTES = 4096
};

static void *touch(void *unused)
{
	size_t size = (size_t)PAGES * PAGE_BYTES;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		abort();
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += PAGE_BYTES)
		((volatile char *)memory)[at] = 1;
	munmap(memory, size);
	return NULL;
}

static void *stand_by(void *barrier)
{
	for (;;) {
		pthread_barrier_wait(barrier);
		touch(NULL);
		pthread_barrier_wait(barrier);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	static pthread_barrier_t barrier;
	pthread_t thread;
	char line[16];

	if (argc > 1)
		prctl(PR_SET_NAME, argv[1]);
	setlinebuf(stdout);
	pthread_barrier_init(&barrier, NULL, 2);
	pthread_create(&thread, NULL, stand_by, &barrier);
	puts("ready");
	while (fgets(line, sizeof(line), stdin)) {
		pthread_barrier_wait(&barrier);
		touch(NULL);
		pthread_barrier_wait(&barrier);
		pthread_create(&thread, NULL, touch, NULL);
		pthread_join(thread, NULL);
		if (!fork()) {
			touch(NULL);
			_exit(0);
		}
		wait(NULL);
		puts("done");
	}
	return 0;
}
