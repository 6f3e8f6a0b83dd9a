#include "trail.h"

static struct subject chosen(const struct model *model, struct subject_options options)
{
	struct subject subject;

	assert_ok(subject_choose(model, &options, &subject));
	return subject;
}

static void command_ends_with_the_thread_that_ended_it(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t worker = scene_thread(s, app, "worker", 1);

	scene_wait(s, app, 2, 8, .by = worker, .exiting = true, .stack = IN_POLL);
	scene_exit(s, worker, 7, 9, true);
	scene_exit(s, app, 9, 12, false);
	assert_path(s, 20, "app cpu 0-1, worker cpu 1-9, app cpu 9-12");
}

static void bystander_that_dies_last_is_not_the_subject(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t idle = scene_thread(s, app, "idle", 1);

	scene_wait(s, idle, 2, 9, .by = app, .stack = IN_SLEEP);
	scene_exit(s, app, 8, 10, true);
	scene_exit(s, idle, 10, 11, false);
	assert_path(s, 20, "app cpu 0-10, idle cpu 10-11");
}

static void main_thread_that_left_early_ended_nothing(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t worker = scene_thread(s, app, "worker", 1);

	scene_exit(s, app, 2, 3, false);
	scene_exit(s, worker, 8, 9, false);
	assert_path(s, 20, "app cpu 0-1, worker cpu 1-9");
}

static void child_that_outlives_the_command_does_not_lengthen_it(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	scene_process(s, app, "daemon", 1);
	scene_exit(s, app, 4, 5, true);

	struct subject subject = chosen(scene_model(s, 20), (struct subject_options){ 0 });

	assert_int_equal(subject.kind, SUBJECT_COMMAND);
	assert_int_equal(subject.to_ns, MS(5));
	assert_false(subject.is_unfinished);
}

static void command_is_followed_through_its_execs(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	scene_exec(s, app, 3, "real --flag");

	const struct model *model = scene_model(s, 10);

	assert_string_equal(trail_of(s, model, (struct subject_options){ 0 }),
			    "app cpu 0-3, real cpu 3-10");
	assert_string_equal(trail_of(s, model, (struct subject_options){ .to_ns = MS(2) }),
			    "app cpu 0-2");
	assert_true(chosen(model, (struct subject_options){ 0 }).is_unfinished);
}

static void attached_server_is_explained_by_its_least_idle_thread(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t idle = scene_attached(s, 0, "idle"), reader = scene_attached(s, idle, "reader"),
		 busy = scene_attached(s, idle, "busy");

	scene_wait(s, idle, 1, NEVER, .stack = IN_POLL);
	scene_wait(s, reader, 1, 90, .state = STATE_IO_WAIT, .source = WAKE_BLOCK);
	scene_wait(s, busy, 50, 80, .source = WAKE_TIMER);

	struct subject subject = chosen(scene_model(s, 100), (struct subject_options){ 0 });

	assert_int_equal(subject.kind, SUBJECT_BUSIEST_THREAD);
	assert_int_equal(subject.thread, reader);
	assert_int_equal(subject.other_count, 2);
	assert_int_equal(subject.others[0].thread, busy);
	assert_int_equal(subject.others[0].busy_ns, MS(70));
	assert_int_equal(subject.others[1].busy_ns, MS(1));
}

static void chosen_thread_is_explained_over_its_own_life(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t child = scene_process(s, app, "fork", 2);

	scene_exec(s, child, 3, "cc1");
	scene_exit(s, child, 6, 7, true);
	assert_string_equal(trail_of(s, scene_model(s, 10), (struct subject_options){ .tid = 102 }),
			    "fork cpu 2-3, cc1 cpu 3-7");
}

static void subject_that_is_not_there_is_an_error(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	struct subject subject;

	scene_outsider(s, "stranger");
	scene_thread(s, app, "late", 8);

	const struct model *model = scene_model(s, 10);

	assert_fails_with(subject_choose(model, &(struct subject_options){ .tid = 102 }, &subject),
			  "no thread 102");
	assert_fails_with(subject_choose(model,
					 &(struct subject_options){ .tid = 103, .to_ns = MS(5) },
					 &subject),
			  "no thread 103 in that range");
	assert_fails_with(
		subject_choose(model, &(struct subject_options){ .from_ns = MS(11) }, &subject),
		"nothing to explain in that range");
}

static void recording_without_threads_is_an_error(void **state)
{
	AUTO(scene) *s = scene_new();
	struct subject subject;

	assert_fails_with(
		subject_choose(scene_model(s, 10), &(struct subject_options){ 0 }, &subject),
		"no thread of the target");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(command_ends_with_the_thread_that_ended_it),
		cmocka_unit_test(bystander_that_dies_last_is_not_the_subject),
		cmocka_unit_test(main_thread_that_left_early_ended_nothing),
		cmocka_unit_test(child_that_outlives_the_command_does_not_lengthen_it),
		cmocka_unit_test(command_is_followed_through_its_execs),
		cmocka_unit_test(attached_server_is_explained_by_its_least_idle_thread),
		cmocka_unit_test(chosen_thread_is_explained_over_its_own_life),
		cmocka_unit_test(subject_that_is_not_there_is_an_error),
		cmocka_unit_test(recording_without_threads_is_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
