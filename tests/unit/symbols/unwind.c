/* The test's own stacks, against what glibc's backtrace() finds with libgcc's unwinder. */
#include "process.h"

#include <execinfo.h>
#include <pthread.h>
#include <signal.h>

#define NOT_INLINED __attribute__((noinline))

enum {
	DEPTH = 600,
	SIGNAL_STACK_BYTES = 128 << 10
};

struct scene {
	struct process *process;
	void *expected[FRAMES_MAX];
	size_t expected_count;
	uint64_t interrupted_ip, interrupted_sp, trampoline;
};

static NOT_INLINED void capture(struct scene *scene)
{
	ucontext_t context = { 0 };

	getcontext(&context);
	process_take_context(scene->process, &context);
	scene->expected_count = (size_t)backtrace(scene->expected, FRAMES_MAX);
}

static NOT_INLINED void recurse(struct scene *scene, int depth)
{
	if (depth)
		recurse(scene, depth - 1);
	else
		capture(scene);
	__asm__ volatile(""); /* no tail call */
}

/* From the root, since a sanitizer's backtrace() adds an innermost frame of its own. */
static void assert_matches_backtrace(struct scene *scene)
{
	struct process *process = scene->process;

	process_unwind(process);
	assert_true(process->complete);
	assert_in_range(scene->expected_count - process->count, 0, 1);
	for (size_t up = 1; up < process->count; up++) {
		uint64_t expected = (uintptr_t)scene->expected[scene->expected_count - up];
		bool is_exact = expected == scene->interrupted_ip || expected == scene->trampoline;

		assert_int_equal(process->frames[process->count - up].address,
				 expected - !is_exact);
	}
}

static void deep_recursion_reaches_the_entry_point(void **state)
{
	struct scene *scene = *state;

	recurse(scene, DEPTH);
	assert_matches_backtrace(scene);
	assert_true(scene->process->count > DEPTH);
}

static void *run_thread(void *scene)
{
	recurse(scene, 3);
	return NULL;
}

static void a_thread_ends_at_clone(void **state)
{
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, run_thread, *state), 0);
	pthread_join(thread, NULL);
	assert_matches_backtrace(*state);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	struct scene *scene = info->si_value.sival_ptr;

	scene->interrupted_ip = (uint64_t)registers[REG_RIP];
	scene->interrupted_sp = (uint64_t)registers[REG_RSP];
	scene->trampoline = (uintptr_t)__builtin_return_address(0);
	capture(scene);
	process_copy_stack(scene->process, 1, scene->interrupted_sp, COPY_BYTES);
}

static void capture_in_handler(struct scene *scene, int flags)
{
	struct sigaction action = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | flags };

	assert_int_equal(sigaction(SIGUSR1, &action, NULL), 0);
	pthread_sigqueue(pthread_self(), SIGUSR1, (union sigval){ .sival_ptr = scene });
}

static void a_signal_frame_and_what_it_interrupted_have_exact_addresses(void **state)
{
	struct scene *scene = *state;

	capture_in_handler(scene, 0);
	scene->process->input.memory[1].size = 0;
	assert_matches_backtrace(scene);
}

static void a_signal_stack_leads_to_the_second_copy(void **state)
{
	struct scene *scene = *state;
	struct process *process = scene->process;
	AUTO_FREE void *memory = malloc(SIGNAL_STACK_BYTES);
	stack_t stack = { .ss_sp = memory, .ss_size = SIGNAL_STACK_BYTES }, before;

	assert_int_equal(sigaltstack(&stack, &before), 0);
	capture_in_handler(scene, SA_ONSTACK);
	sigaltstack(&before, NULL);
	assert_matches_backtrace(scene);

	process->input.memory[1].size = 0;
	process_unwind(process);
	assert_false(process->complete);
	assert_int_equal(process->frames[process->count - 1].address, scene->interrupted_ip);
}

static void a_short_copy_a_blank_page_or_a_full_array_cuts_the_stack(void **state)
{
	struct scene *scene = *state;
	struct process *process = scene->process;

	recurse(scene, DEPTH);
	assert_int_equal(unwind(&process->input, process->frames, 7, &process->complete), 7);
	assert_false(process->complete);

	memset(process->copies[0] + 4096, 0, 4096);
	process_unwind(process);
	assert_false(process->complete);
	assert_in_range(process->count, 2, DEPTH);

	size_t before_blank = process->count;

	process->input.memory[0].size = 4096;
	process_unwind(process);
	assert_false(process->complete);
	assert_int_equal(process->count, before_blank);
}

static void a_function_starts_where_its_cfi_does(void **state)
{
	struct scene *scene = *state;

	recurse(scene, 1);
	process_unwind(scene->process);

	const struct unwound_frame *frame = &scene->process->frames[0];
	const struct code_region *region = frame->region;

	assert_int_equal(unwind_function_start(region->table, frame->address - region->bias),
			 (uintptr_t)capture - region->bias);
	assert_int_equal(unwind_function_start(region->table, 1), 0);
}

static uint64_t plausible_word(const struct process *process, uint64_t *seed)
{
	const struct code_region *region =
		&process->mappings[next_random(seed) % process->mapping_count].region;
	uint64_t number = next_random(seed);

	switch (next_random(seed) % 4) {
	case 0:
		return number;
	case 1:
		return process->input.memory[0].address + number % 512 * 8;
	default:
		return region->start + number % (region->end - region->start);
	}
}

static void garbage_ends_and_yields_only_frames_in_code(void **state)
{
	struct process *process = ((struct scene *)*state)->process;
	uint64_t seed = 1, words[512];

	process->input.memory[0] = (struct stack_memory){ 0x7000, (uint8_t *)words, sizeof(words) };
	for (int round = 0; round < 5000; round++) {
		for (size_t i = 0; i < COUNT_OF(words); i++)
			words[i] = plausible_word(process, &seed);
		for (size_t i = 0; i < UNWIND_REGISTERS; i++)
			process->registers[i] = plausible_word(process, &seed);
		process->input.is_32_bit = round % 16 == 0;
		process->input.in_syscall = round % 3 == 0;
		process_unwind(process);
		assert_in_range(process->count, 1, COUNT_OF(words));
		for (size_t i = 1; i < process->count; i++)
			assert_in_range(process->frames[i].address,
					process->frames[i].region->start,
					process->frames[i].region->end);
	}
}

static int set_up(void **state)
{
	struct scene *scene = calloc(1, sizeof(*scene));

	if (!scene)
		return -1;
	scene->process = process_open(getpid());
	*state = scene;
	return 0;
}

static int tear_down(void **state)
{
	AUTO_FREE struct scene *scene = *state;

	process_free(scene->process);
	return 0;
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(deep_recursion_reaches_the_entry_point),
		TEST(a_thread_ends_at_clone),
		TEST(a_signal_frame_and_what_it_interrupted_have_exact_addresses),
		TEST(a_signal_stack_leads_to_the_second_copy),
		TEST(a_short_copy_a_blank_page_or_a_full_array_cuts_the_stack),
		TEST(a_function_starts_where_its_cfi_does),
		TEST(garbage_ends_and_yields_only_frames_in_code),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
