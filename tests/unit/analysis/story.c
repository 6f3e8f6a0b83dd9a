#include "analysis/story.h"

#include "trail.h"

#define TELL(variable, model)                              \
	EXPLAIN(why, model);                               \
	CLEANUP(story_free) struct story variable = { 0 }; \
	assert_ok(story_tell(&why, &(variable)))

static void five_hundred_compilers_read_as_one(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	for (int i = 0; i < 500; i++) {
		uint32_t compiler = scene_process(s, app, "cc1", 4 * i);

		scene_samples(s, compiler, 4 * i, 4 * i + 4,
			      i % 2 ? "main;parse:10;libc.so.6!memcpy" : "main;parse:20");
		scene_wait(s, app, 4 * i, 4 * i + 4, .by = compiler, .exiting = true,
			   .syscall = CALL(61), .stack = "main;reap");
		scene_exit(s, compiler, 4 * i + 4, 4 * i + 4, true);
	}
	TELL(story, scene_model(s, 2000));
	assert_int_equal(why.causes.count, 500);
	assert_int_equal(story.rows.count, 1);
	assert_int_equal(story.rows.items[0].ns, MS(2000));
	assert_int_equal(story.rows.items[0].cast.processes, 500);
	assert_string_equal(story.rows.items[0].frames[0]->function, "parse");
	assert_int_equal(story.chain.count, 1);
	assert_int_equal(story.chain.items[0].wait, WAIT_CHILD);
	assert_int_equal(story.chain_end.ns, MS(2000));
}

static void small_functions_are_summed_for_their_program(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	scene_samples(s, app, 0, 400, "main;large");
	for (int i = 0; i < 200; i++)
		scene_samples(s, app, 400 + 3 * i, 403 + 3 * i, scene_text(s, "main;f%d", i));
	TELL(story, scene_model(s, 1000));
	assert_int_equal(story.rows.count, 2);
	assert_int_equal(story.rows.items[0].functions, 200);
	assert_int_equal(story.rows.items[0].ns, MS(600));
	assert_string_equal(story.rows.items[1].frames[0]->function, "large");
	assert_null(story.chain_end.frames[0]);
	assert_int_equal(story.unlisted_ns, 0);
}

static void rows_fit_one_screen_and_the_rest_is_counted(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	for (int i = 0; i < 25; i++) {
		uint32_t tool = scene_process(s, app, "app", 4 * i);

		scene_exec(s, tool, 4 * i, scene_text(s, "tool%d", i));
		scene_wait(s, app, 4 * i, 4 * i + 4, .by = tool);
	}
	TELL(story, scene_model(s, 100));
	assert_int_equal(story.rows.count, STORY_ROWS_MAX);
	assert_int_equal(story.unlisted_ns, MS(60));
}

static void run_queue_is_one_row_behind_the_program_that_was_ahead_most(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t editor = scene_outsider(s, "editor");

	scene_preempt(s, app, 1, 31, editor, "main;parse");
	scene_preempt(s, app, 32, 52, scene_outsider(s, "cc1"), "main;print");
	scene_preempt(s, app, 53, 78, scene_outsider(s, "cc1"), "main;sort");
	TELL(story, scene_model(s, 100));
	assert_int_equal(story.rows.items[0].ns, MS(75));
	assert_int_equal(story.rows.items[0].ahead.processes, 2);
	assert_string_equal(model_thread(why.model, story.rows.items[0].ahead.thread)->name, "cc1");
}

static bool seems_to_poll(int count, double each)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	for (int i = 0; i < count; i++)
		scene_wait(s, app, each * i, each * (i + 1), .source = WAKE_TIMER,
			   .stack = IN_SLEEP);
	TELL(story, scene_model(s, 2000));
	return story.polling;
}

static void many_short_timer_waits_at_one_stack_suggest_polling(void **state)
{
	assert_true(seems_to_poll(10, 110));
	assert_false(seems_to_poll(9, 110));
	assert_false(seems_to_poll(10, 111));
	assert_false(seems_to_poll(20, 1));
}

static void waits_for_different_outsiders_are_not_all_blamed_on_one(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t database = scene_outsider(s, "postgres"), cache = scene_outsider(s, "redis");

	scene_wait(s, app, 0, 51, .by = database, .stack = "main;query;" IN_SOCKET);
	scene_wait(s, app, 51, 100, .by = cache, .stack = "main;query;" IN_SOCKET);
	TELL(story, scene_model(s, 100));
	assert_int_equal(story.chain_end.largest->waker, database);
	assert_int_equal(story.chain_end.ns, MS(51));
	assert_int_equal(story.rows.items[0].ns, MS(51));
}

static void threads_in_line_for_one_lock_are_one_link(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app"), second = scene_thread(s, app, "second", 0.5);
	uint32_t holder = scene_thread(s, app, "holder", 0.5);

	scene_wait(s, second, 1, 98, .by = holder, .stack = "lookup;" IN_MUTEX);
	scene_wait(s, app, 1, 99, .by = second, .stack = "lookup;" IN_MUTEX);
	TELL(story, scene_model(s, 100));
	assert_int_equal(story.chain.count, 1);
	assert_int_equal(story.chain.items[0].cast.threads, 2);
	assert_int_equal(story.chain_end.ns, MS(98));
	assert_int_equal(story.chain_end.cast.thread, holder);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(five_hundred_compilers_read_as_one),
		cmocka_unit_test(small_functions_are_summed_for_their_program),
		cmocka_unit_test(rows_fit_one_screen_and_the_rest_is_counted),
		cmocka_unit_test(run_queue_is_one_row_behind_the_program_that_was_ahead_most),
		cmocka_unit_test(many_short_timer_waits_at_one_stack_suggest_polling),
		cmocka_unit_test(threads_in_line_for_one_lock_are_one_link),
		cmocka_unit_test(waits_for_different_outsiders_are_not_all_blamed_on_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
