/* shapes SHAPE: calls `leaf`, which runs and then sleeps, under a stack of that shape. */
#include "planted.h"

#include <dlfcn.h>

#ifndef LEAF
#define LEAF leaf
#endif

static int leaf_ms = 100;

FRAME static void LEAF(void)
{
	burn(leaf_ms);
	nap(leaf_ms / 3);
}

FRAME static int recurse(int depth)
{
	volatile char locals[48] = { 0 };

	if (depth)
		return recurse(depth - 1) + locals[0];
	LEAF();
	return 0;
}

/* Far more stack than any recorder would copy. */
FRAME static int huge_frame(void)
{
	volatile char locals[4 << 20];

	for (size_t i = 0; i < sizeof(locals); i += 4096)
		locals[i] = 0;
	LEAF();
	return locals[0];
}

FRAME static int compare_keys(const void *a, const void *b)
{
	LEAF();
	return 0;
}

FRAME static void sort_keys(void)
{
	int keys[2] = { 0 };

	qsort(keys, 2, sizeof(keys[0]), compare_keys);
}

FRAME static void read_clock(void)
{
	int64_t until = clock_ns(CLOCK_THREAD_CPUTIME_ID) + 200000000;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < until)
		for (int i = 0; i < 10000; i++)
			clock_ns(CLOCK_MONOTONIC);
}

FRAME static void handler(int number)
{
	LEAF();
}

FRAME static void interrupted(int flags)
{
	static char side_stack[1 << 16];

	MUST(sigaltstack(&(stack_t){ .ss_sp = side_stack, .ss_size = sizeof(side_stack) }, NULL) ==
	     0);
	MUST(sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = flags },
		       NULL) == 0);
	raise(SIGUSR1);
}

static inline __attribute__((always_inline)) void inlined_inner(void)
{
	LEAF(); /* line of inlined_inner */
}

static inline __attribute__((always_inline)) void inlined_outer(void)
{
	inlined_inner(); /* line of inlined_outer */
}

FRAME static void host_of_inlined(void)
{
	inlined_outer(); /* line of host_of_inlined */
}

FRAME static void rust_function(void) __asm__("_ZN6engine6parser5parse17h0123456789abcdefE");
FRAME static void rust_v0_function(void) __asm__("_RNvNtCs1234_6engine5lexer4scan");

static void rust_v0_function(void)
{
	LEAF();
}

static void rust_function(void)
{
	rust_v0_function();
}

FRAME static void *thread_main(void *unused)
{
	LEAF();
	return unused;
}

#ifndef STATIC
FRAME static void load_plugin(const char *path)
{
	void *plugin = dlopen(path, RTLD_NOW);

	MUST(plugin);
	((void (*)(void (*)(void)))dlsym(plugin, "plugin_entry"))(LEAF);
	dlclose(plugin);
}
#endif

int main(int argc, char **argv)
{
	if (is_variant(argv, "brief"))
		leaf_ms = 3;
	if (is_variant(argv, "unlink"))
		MUST(unlink(argv[0]) == 0);
	if (is_variant(argv, "replace"))
		MUST(rename(argv[2], argv[0]) == 0);
	dprintf(1, "pid %d\n", getpid());

	if (is_variant(argv, "deep"))
		recurse(500);
	else if (is_variant(argv, "huge"))
		huge_frame();
	else if (is_variant(argv, "libc"))
		sort_keys();
	else if (is_variant(argv, "vdso"))
		read_clock();
	else if (is_variant(argv, "signal") || is_variant(argv, "sigaltstack"))
		interrupted(is_variant(argv, "signal") ? 0 : SA_ONSTACK);
	else if (is_variant(argv, "inlined"))
		host_of_inlined();
	else if (is_variant(argv, "rust"))
		rust_function();
	else if (is_variant(argv, "thread"))
		pthread_join(start_thread(thread_main), NULL);
#ifndef STATIC
	else if (is_variant(argv, "dlopen"))
		for (int i = 2; i < argc; i++)
			load_plugin(argv[i]);
#endif
	else
		LEAF();
}
