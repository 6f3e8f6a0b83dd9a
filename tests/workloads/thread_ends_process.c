/*
 * A thread other than the main one works, then ends or replaces the whole process. main and a
 * spinner are bystanders, though one of them is the last to die.
 * Variants: crash, abort, exit_group, exec.
 */
#include "planted.h"

#include <sys/mman.h>
#include <sys/prctl.h>

static char **arguments;

FRAME static void last_job(void)
{
	truth("cpu", __func__, burn(300));
}

FRAME static void after_exec(void)
{
	truth("cpu", __func__, burn(200));
}

static void *end_process(void *unused)
{
	last_job();
	if (is_variant(arguments, "exec"))
		MUST(execlp(arguments[0], arguments[0], "after_exec", NULL) == 0);
	/* A core dump would take time of its own. */
	prctl(PR_SET_DUMPABLE, 0);
	if (is_variant(arguments, "crash")) {
		ends_with(128 + SIGSEGV);
		*(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
	}
	if (is_variant(arguments, "abort")) {
		ends_with(128 + SIGABRT);
		abort();
	}
	ends_with(3);
	exit(3);
	return unused;
}

FRAME static void *bystander(void *unused)
{
	decoy(__func__);
	burn(100000);
	return unused;
}

FRAME static void idle_main(void)
{
	decoy(__func__);
	nap(100000);
}

int main(int argc, char **argv)
{
	arguments = argv;
	if (is_variant(argv, "after_exec")) {
		after_exec();
		return 0;
	}
	start_thread(bystander);
	start_thread(end_process);
	idle_main();
}
