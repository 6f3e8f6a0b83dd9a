#include "scene.h"

static void exec_begins_a_new_thread_with_its_own_command(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t child = scene_process(s, app, "app", 1);

	scene_exec(s, child, 3, "cc1 -O2 a.c");

	const struct model *model = scene_model(s, 10);
	uint32_t number = scene_number(s, child);
	const struct thread *before = model_thread(model, child),
			    *after = model_thread(model, number);

	assert_int_equal(model->threads.count, 3);
	assert_string_equal(before->command, "app");
	assert_int_equal(before->last_ns, MS(3));
	assert_int_equal(before->successor, number);
	assert_string_equal(after->program, "cc1");
	assert_string_equal(after->command, "cc1 -O2 a.c");
	assert_int_equal(after->pid, before->pid);
	assert_int_equal(thread_first_life(model, number), child);
	assert_int_equal(thread_parent_pid(model, number), 101);
}

static void renamed_thread_keeps_its_program(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t worker = scene_thread(s, app, "app", 1);

	scene_add(s, EVENT(rename, MS(2), .thread = worker, .name = wire_text_of("pool-1")));

	const struct thread *thread = model_thread(scene_model(s, 10), worker);

	assert_string_equal(thread->name, "pool-1");
	assert_string_equal(thread->program, "app");
	assert_int_equal(thread->process, app);
}

static void outsider_is_one_thread_until_its_tid_is_used_again(void **state)
{
	AUTO(scene) *s = scene_new();
	struct event event =
		EVENT(thread, 0, .id = 9, .started_ns = 5, .name = wire_text_of("cron"));

	scene_add(s, event);
	scene_add(s, event);
	event.thread.started_ns = 6;
	scene_add(s, event);
	assert_int_equal(scene_model(s, 1)->threads.count, 2);
}

static void thread_that_was_blocked_at_attach_gets_its_stack_late(void **state)
{
	AUTO(scene) *s = scene_new();

	scene_add(s, EVENT(thread, MS(1), .id = 1, .origin = ORIGIN_ATTACHED,
			   .state = STATE_SLEEPING, .syscall = CALL(232)));
	scene_add(s, EVENT(wait_stack, MS(12), .thread = 1, .left_ago_ns = MS(11),
			   .stack = scene_stack(s, "main;loop")));

	const struct model *model = scene_model(s, 10);
	const struct wait *wait = model_thread(model, 1)->waits.items;

	assert_int_equal(model->end_ns, MS(10));
	assert_int_equal(wait->woken_ns, MS(10));
	assert_int_equal(wait_kind_of(model, wait), WAIT_POLL);
	assert_string_equal(scene_spell(s, departure_of(model, wait)->stack), "main;loop");
}

static void thread_that_leaves_the_cgroup_ends_there(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	scene_add(s, EVENT(leave, MS(4), .thread = app));
	scene_wait(s, app, 5, 6, .source = WAKE_TIMER);

	const struct thread *thread = model_thread(scene_model(s, 10), app);

	assert_int_equal(thread->last_ns, MS(4));
	assert_int_equal(thread->waits.count, 0);
}

static void losses_and_cut_stacks_are_counted(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	scene_add(s, EVENT(loss, MS(1), .what = LOSS_STACKS, .count = 3));
	scene_add(s, EVENT(loss, MS(1), .what = 99, .count = 4));
	scene_samples(s, app, 0, 2, "main");
	scene_samples(s, app, 2, 3, "[cut];inner");
	scene_samples(s, app, 3, 4, "kernel!do_exit");
	scene_wait(s, app, 10, 30, .source = WAKE_TIMER);
	scene_wait(s, app, 31, 50, .source = WAKE_TIMER);

	const struct quality *quality = &scene_model(s, 60)->quality;

	assert_int_equal(quality->events_lost, 7);
	assert_int_equal(quality->losses[LOSS_STACKS], 3);
	assert_int_equal(quality->stacks, 3);
	assert_int_equal(quality->stacks_complete, 2);
	assert_int_equal(quality->long_waits_without_stack, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(exec_begins_a_new_thread_with_its_own_command),
		cmocka_unit_test(renamed_thread_keeps_its_program),
		cmocka_unit_test(outsider_is_one_thread_until_its_tid_is_used_again),
		cmocka_unit_test(thread_that_was_blocked_at_attach_gets_its_stack_late),
		cmocka_unit_test(thread_that_leaves_the_cgroup_ends_there),
		cmocka_unit_test(losses_and_cut_stacks_are_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
