/*
 * A parent starts a child, works a little, then learns of the child's exit in some way. The child
 * is the cause in full.
 * Variants: waitpid, pselect, pipe_end, posix_spawn, vfork.
 */
#include "planted.h"

#include <spawn.h>
#include <sys/select.h>

FRAME static void compile_module(void)
{
	truth("cpu", __func__, burn(400));
}

FRAME static void overlapped_work(void)
{
	decoy(__func__);
	keep_busy(100);
}

static void ignore(int number)
{
}

FRAME static void await_child(char **argv, int pipe_end)
{
	sigset_t none;
	char byte;

	sigemptyset(&none);
	if (is_variant(argv, "pselect")) {
		pselect(0, NULL, NULL, NULL, NULL, &none); /* as make does */
	} else if (is_variant(argv, "pipe_end")) {
		MUST(read(pipe_end, &byte, 1) == 0);
	} else {
		via_wait(__func__, "child");
		MUST(wait(NULL) > 0);
	}
}

static int compile_in_vfork(void *unused)
{
	compile_module();
	return 0;
}

/* The parent is suspended until the child ends, as it is in posix_spawn() until the exec. */
FRAME static void spawn_and_suspend(void)
{
	static char stack[1 << 16] __attribute__((aligned(16)));

	via_wait(__func__, "child");
	MUST(clone(compile_in_vfork, stack + sizeof(stack), CLONE_VFORK | SIGCHLD, NULL) > 0);
}

int main(int argc, char **argv)
{
	char *arguments[] = { argv[0], "as_child", NULL };
	sigset_t child_signal;
	int ends[2];
	pid_t child;

	if (is_variant(argv, "vfork")) {
		spawn_and_suspend();
		return 0;
	}
	sigemptyset(&child_signal);
	sigaddset(&child_signal, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child_signal, NULL);
	signal(SIGCHLD, ignore);
	MUST(pipe(ends) == 0);
	if (is_variant(argv, "posix_spawn")) {
		MUST(posix_spawnp(&child, argv[0], NULL, NULL, arguments, environ) == 0);
	} else if (is_variant(argv, "as_child") || fork() == 0) {
		compile_module();
		return 0;
	}
	close(ends[1]);
	via("await_child");
	overlapped_work();
	await_child(argv, ends[0]);
}
