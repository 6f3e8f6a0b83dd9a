#include "scene.h"

#include <linux/futex.h>

static void check(const char *expected, bool by_a_child, struct scene_wait wait)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	wait.by = (by_a_child ? scene_process : scene_thread)(s, app, "waker", 1);
	scene_wait_with(s, app, 2, 3, wait);

	const struct model *model = scene_model(s, 4);

	assert_string_equal(
		wait_kind_name(wait_kind_of(model, model_thread(model, app)->waits.items)),
		expected);
}

#define is(expected, ...) check(expected, false, (struct scene_wait){ __VA_ARGS__ })
#define woken_by_a_child_is(expected, ...) check(expected, true, (struct scene_wait){ __VA_ARGS__ })

static void syscall_tells_without_a_stack(void **state)
{
	is("futex", .syscall = CALL(202));
	is("child", .syscall = CALL(61));
	is("socket", .syscall = CALL(288));
	is("file_lock", .syscall = CALL(73));
	is("file", .syscall = CALL(74));
	is("sleep", .syscall = CALL(230));
	is("signal", .syscall = CALL(130));
	is("other", .syscall = CALL(0));
	is("other", .syscall = 0);
}

static void calls_of_32_bit_programs_have_their_own_numbers(void **state)
{
	is("poll", .syscall = CALL(7));
	is("child", .syscall = CALL(7) | SYSCALL_COMPAT);
}

static void select_on_nothing_is_a_sleep(void **state)
{
	is("sleep", .syscall = CALL(270));
	is("poll", .syscall = CALL(270), .arg0 = 4);
}

static void kernel_frames_tell_what_a_read_was_on(void **state)
{
	is("pipe", .syscall = CALL(0), .stack = "kernel!anon_pipe_read;kernel!schedule");
	is("socket", .syscall = CALL(0), .stack = IN_SOCKET);
	is("other", .syscall = CALL(0), .stack = "pipe_read;kernel!tty_read");
	is("page_fault", .stack = "kernel!asm_exc_page_fault");
	is("child", .stack = "kernel!kernel_clone;kernel!wait_for_completion_state");
}

static void state_tells_when_nothing_else_does(void **state)
{
	is("file", .state = STATE_IO_WAIT, .syscall = CALL(0));
	is("page_fault", .state = STATE_IO_WAIT);
	is("signal", .state = STATE_STOPPED, .stack = IN_PIPE);
}

static void library_frames_tell_what_a_futex_is_for(void **state)
{
	is("mutex", .stack = IN_MUTEX);
	is("barrier", .stack = IN_BARRIER);
	is("join", .stack = IN_JOIN);
	is("rwlock", .stack = "libc.so.6!___pthread_rwlock_wrlock;kernel!futex_wait");
	is("semaphore", .stack = "main>sem_wait;libc.so.6!?;kernel!futex_wait");
	is("futex", .stack = "pthread_join;a;b;c;" IN_FUTEX);
}

static void condition_is_told_from_the_mutex_that_it_takes_back(void **state)
{
	const char *stack = "libc.so.6!pthread_cond_wait;kernel!futex_wait";

	is("condvar", .stack = stack, .arg1 = FUTEX_WAIT_BITSET_PRIVATE);
	is("mutex", .stack = stack, .arg1 = FUTEX_WAIT_PRIVATE);
}

static void exiting_waker_makes_a_wait_more_exact(void **state)
{
	is("join", .stack = IN_FUTEX, .exiting = true);
	woken_by_a_child_is("futex", .stack = IN_FUTEX, .exiting = true);
	woken_by_a_child_is("child", .stack = IN_POLL, .exiting = true,
			    .waker_stack = "kernel!do_notify_parent");
	woken_by_a_child_is("poll", .stack = IN_POLL, .exiting = true,
			    .waker_stack = "kernel!pipe_release");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(syscall_tells_without_a_stack),
		cmocka_unit_test(calls_of_32_bit_programs_have_their_own_numbers),
		cmocka_unit_test(select_on_nothing_is_a_sleep),
		cmocka_unit_test(kernel_frames_tell_what_a_read_was_on),
		cmocka_unit_test(state_tells_when_nothing_else_does),
		cmocka_unit_test(library_frames_tell_what_a_futex_is_for),
		cmocka_unit_test(condition_is_told_from_the_mutex_that_it_takes_back),
		cmocka_unit_test(exiting_waker_makes_a_wait_more_exact),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
