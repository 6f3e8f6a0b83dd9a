/* The walk: what each state of a thread becomes, and how far a waker is followed. */
#include "trail.h"

#include <signal.h>

static void running_is_cpu_and_runnable_is_the_run_queue(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	scene_preempt(s, app, 2, 5, 0, "main");
	scene_wait(s, app, 6, 8, .source = WAKE_TIMER, .queued = 1);
	assert_path(
		s, 10,
		"app cpu 0-2, app runqueue 2-5, app cpu 5-6, app timer 6-8, app runqueue 8-9, app cpu 9-10");
}

static void check_ending(struct scene_wait wait, const char *outsider, const char *kind)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	if (outsider)
		wait.by = scene_outsider(s, outsider);
	scene_wait_with(s, app, 2, 8, wait);
	assert_path(s, 10, scene_text(s, "app cpu 0-2, app %s 2-8, app cpu 8-10", kind));
}

#define ends_as(kind, outsider, ...) \
	check_ending((struct scene_wait){ __VA_ARGS__ }, outsider, kind)

static void what_ended_a_wait_names_its_cause(void **state)
{
	ends_as("timer", NULL, .source = WAKE_TIMER);
	ends_as("network", NULL, .source = WAKE_NETWORK);
	ends_as("disk", NULL, .source = WAKE_BLOCK);
	ends_as("network", NULL, .source = WAKE_DEVICE, .stack = IN_SOCKET);
	ends_as("disk", NULL, .source = WAKE_DEVICE, .syscall = CALL(74));
	ends_as("external", NULL, .source = WAKE_DEVICE);
	ends_as("external", NULL, .source = WAKE_RCU, .syscall = CALL(74));
	ends_as("external", "dbus", .stack = IN_SOCKET);
	ends_as("stopped", "bash", .state = STATE_STOPPED);
	ends_as("unknown", NULL, .source = WAKE_NONE);
}

static void io_wait_and_the_journal_are_disk(void **state)
{
	ends_as("disk", "kworker/0:1", .state = STATE_IO_WAIT);
	ends_as("disk", NULL, .state = STATE_IO_WAIT, .source = WAKE_TIMER);
	ends_as("disk", "jbd2/vda1-8", .state = STATE_UNINTERRUPTIBLE);
	ends_as("external", "kworker/0:1", .state = STATE_UNINTERRUPTIBLE);
}

static void io_wait_is_disk_even_if_a_recorded_thread_ended_it(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t other = scene_thread(s, app, "other", 1);

	scene_wait(s, app, 2, 8, .by = other, .state = STATE_IO_WAIT);
	assert_path(s, 10, "app cpu 0-2, app disk 2-8, app cpu 8-10");
}

static void timer_wakeup_is_not_blamed_on_the_running_task(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t other = scene_thread(s, app, "other", 1);

	scene_wait(s, app, 2, 8, .by = other, .source = WAKE_TIMER);
	assert_path(s, 10, "app cpu 0-2, app timer 2-8, app cpu 8-10");
}

static void busy_server_is_followed_only_to_the_start_of_the_wait(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t server = scene_process(s, app, "server", 1);

	scene_samples(s, server, 1, 100, "serve");
	scene_wait(s, app, 60, 90, .by = server, .stack = IN_SOCKET);
	assert_path(s, 100, "app cpu 0-60, server cpu 60-90, app cpu 90-100");
}

static void exiting_waker_is_followed_to_its_birth_and_then_its_creator(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t worker = scene_thread(s, app, "worker", 5);

	scene_wait(s, app, 60, 90, .by = worker, .exiting = true, .stack = IN_POLL);
	scene_exit(s, worker, 89, 91, false);
	assert_path(s, 100, "app cpu 0-5, worker cpu 5-90, app cpu 90-100");
}

static void last_thread_at_a_barrier_is_followed_for_good(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t slow = scene_thread(s, app, "slow", 5);

	scene_wait(s, app, 60, 90, .by = slow, .stack = IN_BARRIER);
	assert_path(s, 100, "app cpu 0-5, slow cpu 5-90, app cpu 90-100");
}

static void limit_binds_all_that_is_followed_inside_it(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t holder = scene_thread(s, app, "holder", 1),
		 child = scene_process(s, holder, "child", 2);

	scene_wait(s, holder, 3, 80, .by = child, .exiting = true, .syscall = CALL(61));
	scene_wait(s, app, 60, 90, .by = holder, .stack = IN_MUTEX);
	assert_path(s, 100, "app cpu 0-60, child cpu 60-80, holder cpu 80-90, app cpu 90-100");
}

static void check_limit_inside(struct scene_wait wait, const char *expected)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app"), holder = scene_thread(s, app, "holder", 1);

	scene_wait_with(s, holder, 10, 80, wait);
	scene_wait(s, app, 60, 90, .by = holder, .stack = IN_MUTEX);
	assert_path(s, 100, scene_text(s, "%s, holder cpu 80-90, app cpu 90-100", expected));
}

static void limit_inside_a_timer_disk_or_network_wait_takes_it_whole(void **state)
{
	check_limit_inside((struct scene_wait){ .source = WAKE_TIMER },
			   "app cpu 0-10, holder timer 10-80");
	check_limit_inside((struct scene_wait){ .source = WAKE_BLOCK },
			   "app cpu 0-10, holder disk 10-80");
	check_limit_inside((struct scene_wait){ .source = WAKE_NETWORK },
			   "app cpu 0-10, holder network 10-80");
	check_limit_inside((struct scene_wait){ .source = WAKE_DEVICE },
			   "app cpu 0-60, holder external 60-80");
}

static void idle_time_of_a_waker_before_the_wait_is_off_the_path(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t server = scene_process(s, app, "server", 1);

	scene_wait(s, server, 2, 59, .by = app, .queued = 3, .stack = IN_POLL);
	scene_wait(s, app, 60, 90, .by = server, .stack = IN_SOCKET);
	assert_path(s, 100,
		    "app cpu 0-60, server runqueue 60-62, server cpu 62-90, app cpu 90-100");
}

static void path_crosses_an_exec(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t child = scene_process(s, app, "fork", 1);

	scene_exec(s, child, 4, "cc1 a.c");
	scene_wait(s, app, 2, 9, .by = child, .exiting = true, .syscall = CALL(61));
	assert_path(s, 10, "app cpu 0-1, fork cpu 1-4, cc1 cpu 4-9, app cpu 9-10");
}

static void lost_switches_are_unknown(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	scene_wait(s, app, 2, 4, .source = WAKE_TIMER);
	scene_add(s, EVENT(context_switch, MS(8), .next = app, .flags = SWITCH_NEXT_GAP));
	assert_path(s, 10, "app cpu 0-2, app timer 2-4, app unknown 4-8, app cpu 8-10");
}

static void unfinished_wait_for_a_child_goes_to_the_child(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t child = scene_process(s, app, "child", 1);

	scene_wait(s, app, 2, NEVER, .syscall = CALL(61));
	scene_wait(s, child, 5, NEVER, .stack = IN_SLEEP);
	assert_path(s, 10, "app cpu 0-2, child cpu 2-5, child timer 5-10");
}

static void unfinished_wait_for_a_mutex_is_unknown(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	scene_thread(s, app, "bystander", 1);
	scene_wait(s, app, 2, NEVER, .stack = IN_MUTEX);
	assert_path(s, 10, "app cpu 0-2, app unknown 2-10");
}

static void threads_that_wake_each_other_at_once_do_not_hang_the_walk(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t other = scene_thread(s, app, "other", 1);

	scene_wait(s, app, 2, 8, .by = other);
	scene_wait(s, other, 2, 8, .by = app);
	assert_path(s, 10, "app cpu 0-2, app unknown 2-8, app cpu 8-10");
}

static void range_cuts_even_a_timer_wait(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	scene_wait(s, app, 2, 8, .source = WAKE_TIMER);
	assert_string_equal(trail_of(s, scene_model(s, 10),
				     (struct subject_options){ .from_ns = MS(5), .to_ns = MS(9) }),
			    "app timer 5-8, app cpu 8-9");
}

static void wait_for_a_child_goes_to_the_thread_that_ended_it(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t child = scene_process(s, app, "child", 1);
	uint32_t bystander = scene_thread(s, child, "bystander", 2);

	scene_exit(s, child, 88, 89, true);
	scene_exit(s, bystander, 89, 91, false);
	scene_wait(s, app, 3, 90, .by = bystander, .exiting = true, .syscall = CALL(61));
	assert_path(s, 100, "app cpu 0-1, child cpu 1-89, bystander cpu 89-90, app cpu 90-100");
}

static void child_that_was_killed_did_not_hold_up_its_parent(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t child = scene_process(s, app, "child", 1);

	scene_add(s, EVENT(exit, MS(81), .thread = child, .status = SIGKILL));
	scene_wait(s, app, 80, 90, .by = child, .exiting = true, .syscall = CALL(61));
	assert_path(s, 100, "app cpu 0-80, child cpu 80-90, app cpu 90-100");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(running_is_cpu_and_runnable_is_the_run_queue),
		cmocka_unit_test(what_ended_a_wait_names_its_cause),
		cmocka_unit_test(io_wait_and_the_journal_are_disk),
		cmocka_unit_test(io_wait_is_disk_even_if_a_recorded_thread_ended_it),
		cmocka_unit_test(timer_wakeup_is_not_blamed_on_the_running_task),
		cmocka_unit_test(busy_server_is_followed_only_to_the_start_of_the_wait),
		cmocka_unit_test(exiting_waker_is_followed_to_its_birth_and_then_its_creator),
		cmocka_unit_test(last_thread_at_a_barrier_is_followed_for_good),
		cmocka_unit_test(limit_binds_all_that_is_followed_inside_it),
		cmocka_unit_test(limit_inside_a_timer_disk_or_network_wait_takes_it_whole),
		cmocka_unit_test(idle_time_of_a_waker_before_the_wait_is_off_the_path),
		cmocka_unit_test(path_crosses_an_exec),
		cmocka_unit_test(lost_switches_are_unknown),
		cmocka_unit_test(unfinished_wait_for_a_child_goes_to_the_child),
		cmocka_unit_test(unfinished_wait_for_a_mutex_is_unknown),
		cmocka_unit_test(threads_that_wake_each_other_at_once_do_not_hang_the_walk),
		cmocka_unit_test(range_cuts_even_a_timer_wait),
		cmocka_unit_test(wait_for_a_child_goes_to_the_thread_that_ended_it),
		cmocka_unit_test(child_that_was_killed_did_not_hold_up_its_parent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
