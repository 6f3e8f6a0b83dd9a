/* calls MODE: makes syscalls whose number, results and durations it knows. */
#include "planted.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>

static void tell(const char *name, int64_t ns)
{
	printf("%s %lld\n", name, (long long)ns);
}

static FRAME void long_sleep(void)
{
	tell("long_sleep", nap(300));
}

static FRAME void short_sleep(void)
{
	nap(5);
}

static FRAME void busy_read(void)
{
	enum {
		SIZE = 128 << 20
	};
	char *buffer = mmap(NULL, SIZE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd = open("/dev/urandom", O_RDONLY);
	int64_t start = clock_ns(CLOCK_MONOTONIC), cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	MUST(read(fd, buffer, SIZE) == SIZE);
	cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu;
	tell("busy_read", clock_ns(CLOCK_MONOTONIC) - start);
	tell("cpu_of_read", cpu);
}

static FRAME void failing_wait(void)
{
	sigset_t none;

	sigemptyset(&none);
	MUST(sigtimedwait(&none, NULL, &(struct timespec){ 0, 40000000 }) < 0);
}

static void timed(void)
{
	long_sleep();
	short_sleep();
	busy_read();
	failing_wait();
}

static void ignore(int number)
{
}

static FRAME void interrupted_poll(void)
{
	MUST(signal(SIGALRM, ignore) != SIG_ERR);
	MUST(!setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 50000 }, { 0, 50000 } }, NULL));
	MUST(poll(NULL, 0, -1) < 0);
	MUST(!setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL));
}

static FRAME void *become_true(void *unused)
{
	execl("/bin/true", "true", NULL);
	abort();
}

static void exec_from_a_thread(void)
{
	pthread_t thread;

	MUST(!pthread_create(&thread, NULL, become_true, NULL));
	pause();
}

/* Nothing here depends on timing, so two runs make the same calls. */
static void counted(void)
{
	for (int i = 0; i < 3; i++) {
		pid_t child = fork();

		for (int j = 0; j < 1000; j++) {
			getppid();
			close(-1);
		}
		if (!child)
			become_true(NULL);
		MUST(waitpid(child, NULL, 0) == child);
	}
	MUST(signal(SIGUSR1, ignore) != SIG_ERR && !raise(SIGUSR1));
}

static FRAME void hot_calls(void)
{
	for (int i = 0; i < 20000; i++)
		syscall(SYS_getppid);
}

static FRAME void other_hot_calls(void)
{
	for (int i = 0; i < 20000; i++)
		syscall(SYS_getuid);
}

static FRAME void rare_sleep(void)
{
	nap(25);
}

static void flood(void)
{
	pid_t child = fork();

	for (int i = 0; i < 3; i++) {
		(child ? hot_calls : other_hot_calls)();
		rare_sleep();
	}
	if (child)
		MUST(waitpid(child, NULL, 0) == child);
}

static void unnamed(void)
{
	syscall(1000);
	syscall(-1);
}

static FRAME void *park(void *unused)
{
	pause();
	return NULL;
}

static FRAME void *tick(void *unused)
{
	for (;;)
		nap(10);
}

static FRAME bool await_order(void)
{
	char order;

	return read(STDIN_FILENO, &order, 1) == 1;
}

static void serve(void)
{
	pthread_t thread;

	MUST(!pthread_create(&thread, NULL, park, NULL));
	MUST(!pthread_create(&thread, NULL, tick, NULL));
	do {
		tell("ready", getpid());
		fflush(stdout);
	} while (await_order());
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ "timed", timed },
		{ "signal", interrupted_poll },
		{ "exec", exec_from_a_thread },
		{ "counted", counted },
		{ "flood", flood },
		{ "unnamed", unnamed },
		{ "serve", serve },
	};

	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(modes[0]); i++)
		if (strcmp(argv[1], modes[i].name) == 0) {
			modes[i].run();
			return 0;
		}
	return 2;
}
