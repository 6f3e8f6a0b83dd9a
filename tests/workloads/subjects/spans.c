/* spans MODE [COUNT]: uses libwallpath in each way that tests/e2e/test_library.py checks. */
#include <wallpath.h>

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long count;

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void in_thread(void *(*work)(void *), void *argument)
{
	pthread_t thread;

	pthread_create(&thread, NULL, work, argument);
	pthread_join(thread, NULL);
}

static void *finish_job(void *job)
{
	pthread_setname_np(pthread_self(), "finisher");
	wallpath_instant_with("queue", "taken",
			      &WALLPATH_DETAILS(.causes = { 0, *(wallpath_span *)job }));
	wallpath_span_end(*(wallpath_span *)job);
	return NULL;
}

static void tour(void)
{
	char name[300] = "first";

	errno = EDOM;
	wallpath_epoch("gfx", "frame");
	printf("errno %d\nbefore %" PRIu64 "\n", errno, now_ns());

	wallpath_span outer =
		wallpath_span_begin_with("http", "outer",
					 &WALLPATH_DETAILS(.request = 7, .resource = 9,
							   .payload = "a\0b", .payload_size = 3));
	wallpath_span inner = wallpath_span_begin("db", "inner");

	usleep(5000);
	wallpath_span_end(inner);

	wallpath_span job = wallpath_span_begin_detached("queue", "job", NULL);

	wallpath_counter("queue", "depth", -3);
	wallpath_span_end(outer);
	printf("after %" PRIu64 "\n", now_ns());
	in_thread(finish_job, &job);
	wallpath_instant("text", name);
	memset(name, 'x', sizeof(name) - 1);
	wallpath_instant_with("text", name, &WALLPATH_DETAILS(.payload = name, .payload_size = 99));

	struct wallpath_details older = WALLPATH_DETAILS(.request = 5, .resource = 6);

	older.size = offsetof(struct wallpath_details, resource);
	wallpath_instant_with("text", "older", &older);
}

static void *count_up(void *unused)
{
	for (long i = 0; i < count; i++)
		wallpath_counter("load", "step", i);
	return NULL;
}

static void threads(void)
{
	pthread_t all[4];

	for (int i = 0; i < 4; i++)
		pthread_create(&all[i], NULL, count_up, NULL);
	for (int i = 0; i < 4; i++)
		pthread_join(all[i], NULL);
}

static void churn(void)
{
	for (int i = 0; i < 600; i++)
		in_thread(count_up, NULL);
}

static void forks(void)
{
	wallpath_instant("family", "parent");
	for (int i = 0; i < 3; i++)
		if (fork() == 0) {
			wallpath_counter("family", "child", getpid());
			if (i == 0)
				execle("/proc/self/exe", "spans", "count", "2", NULL,
				       (char *[]){ NULL });
			exit(0);
		}
	while (wait(NULL) > 0)
		;
	wallpath_instant("family", "parent");
}

static void count_alone(void)
{
	count_up(NULL);
}

static void crash(void)
{
	count_up(NULL);
	raise(SIGKILL);
}

static void flush_and_crash(void)
{
	count_up(NULL);
	wallpath_flush();
	raise(SIGKILL);
}

static void leave_main(void)
{
	count_up(NULL);
	pthread_exit(NULL);
}

/* For each byte of input: COUNT events, and whether they are being recorded. */
static void serve(void)
{
	wallpath_instant("server", "ready");
	do {
		printf("%d %" PRIu64 "\n", wallpath_enabled(), wallpath_dropped());
		fflush(stdout);
	} while (getchar() != EOF && !count_up(NULL));
}

static volatile sig_atomic_t alarms;

static void on_alarm(int number)
{
	wallpath_instant("load", "alarm");
	alarms++;
}

static void interrupted(void)
{
	long made = 1;

	wallpath_instant("load", "start");
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 100 }, { 0, 100 } }, NULL);
	for (; alarms < 20; made++)
		wallpath_instant("load", "step");
	signal(SIGALRM, SIG_IGN);
	printf("made %ld\n", made + alarms);
}

static void many_names(void)
{
	char name[32];

	for (long i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "name%ld", i);
		wallpath_instant("load", name);
	}
}

static void configured(void)
{
	printf("bad %d\n", wallpath_configure(&WALLPATH_OPTIONS(.buffer_events = 3)));
	printf("good %d\n",
	       wallpath_configure(&WALLPATH_OPTIONS(.output = count ? "code.data" : NULL,
						    .scopes = "db", .wall_clock = WALLPATH_OFF)));
	tour();
	printf("late %d\n", wallpath_configure(NULL));
}

static void read_clocks(void)
{
	for (long i = 0; i < count; i++) {
		wallpath_counter("load", "clock", (int64_t)now_ns());
		if (i % 2)
			usleep(1000);
	}
}

static void hardware(void)
{
	struct wallpath_hardware found = { .size = sizeof(found) };

	wallpath_get_hardware(&found);
	printf("ram %" PRIu64 "\nhost %" PRIu64 "\nkernel %s\n", found.ram_bytes,
	       found.host_budget_bytes, found.kernel_release);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ "tour", tour },
		{ "threads", threads },
		{ "churn", churn },
		{ "forks", forks },
		{ "count", count_alone },
		{ "crash", crash },
		{ "flush", flush_and_crash },
		{ "leave", leave_main },
		{ "serve", serve },
		{ "interrupted", interrupted },
		{ "names", many_names },
		{ "configured", configured },
		{ "hardware", hardware },
		{ "clock", read_clocks },
	};

	count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(*modes); i++)
		if (strcmp(argv[1], modes[i].name) == 0)
			modes[i].run();
	printf("dropped %" PRIu64 "\n", wallpath_dropped());
	if (wallpath_error())
		printf("error %s\n", wallpath_error());
	return 0;
}
