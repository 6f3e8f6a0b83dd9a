/* Sums: chains, the splitting of CPU time, and who was ahead in the run queue. */
#include "trail.h"

#define assert_cause(index, expected) assert_string_equal(cause_text(s, &why, index), expected)

static void chain_leads_from_the_subject_to_the_cause(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t holder = scene_thread(s, app, "holder", 1),
		 child = scene_process(s, holder, "child", 2);

	scene_wait(s, holder, 3, 88, .by = child, .stack = IN_PIPE);
	scene_wait(s, app, 4, 90, .by = holder, .stack = IN_MUTEX);
	scene_samples(s, child, 2, 88, "main;checksum");
	EXPLAIN(why, scene_model(s, 100));
	assert_int_equal(why.causes.count, 3);
	assert_cause(0, "app mutex > holder pipe > child cpu 84 main;checksum");
	assert_cause(1, "app cpu 14");
	assert_cause(2, "app mutex > holder cpu 2");
}

static void loops_are_removed_from_a_chain(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t other = scene_thread(s, app, "other", 1);

	scene_wait(s, other, 10, 50, .by = app, .stack = IN_BARRIER);
	scene_wait(s, app, 60, 90, .by = other, .stack = IN_BARRIER);
	EXPLAIN(why, scene_model(s, 100));
	assert_int_equal(why.causes.count, 2);
	assert_cause(0, "app cpu 60");
	assert_cause(1, "app barrier > other cpu 40");
}

static void each_moment_of_a_long_run_goes_to_the_nearest_sample(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	scene_samples(s, app, 0, 7, "main;parse");
	scene_samples(s, app, 9, 10, "main;print");
	EXPLAIN(why, scene_model(s, 10));
	assert_cause(0, "app cpu 8 main;parse");
	assert_cause(1, "app cpu 2 main;print");
}

static void samples_off_the_path_get_no_time(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t server = scene_thread(s, app, "server", 1);

	scene_samples(s, server, 1, 10, "earlier");
	scene_samples(s, server, 10, 90, "request");
	scene_wait(s, app, 10, 90, .by = server, .stack = IN_SOCKET);
	EXPLAIN(why, scene_model(s, 100));
	assert_int_equal(why.causes.count, 2);
	assert_cause(0, "app socket > server cpu 80 request");
}

/* Runs of 1 ms, each followed by a sleep of 9. */
static void add_short_runs(struct scene *s, uint32_t thread, int count)
{
	for (int run = 0; run < count; run++)
		scene_wait(s, thread, 10 * run + 1, 10 * run + 10, .source = WAKE_TIMER);
}

static void short_runs_share_the_samples_among_them(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	add_short_runs(s, app, 9);
	scene_samples(s, app, 0, 1, "often");
	scene_samples(s, app, 20, 21, "often");
	scene_samples(s, app, 40, 41, "seldom");
	EXPLAIN(why, scene_model(s, 90));
	assert_int_equal(why.causes.count, 3);
	assert_cause(1, "app cpu 6 often");
	assert_cause(2, "app cpu 3 seldom");
}

static void one_sample_stands_for_at_most_four_periods(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	add_short_runs(s, app, 9);
	scene_samples(s, app, 0, 1, "lucky");
	EXPLAIN(why, scene_model(s, 90));
	assert_cause(1, "app cpu 5");
	assert_cause(2, "app cpu 4 lucky");
}

static void assert_blame(const struct blame *blame, uint32_t thread, double time)
{
	assert_int_equal(blame->thread, thread);
	assert_int_equal(blame->ns, MS(time));
}

static void run_queue_time_has_its_stack_and_who_was_ahead(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t first = scene_outsider(s, "first"), second = scene_outsider(s, "second");
	size_t count;

	scene_preempt(s, app, 1, 9, second, "main;crunch");
	scene_add(s, EVENT(context_switch, MS(4), .prev = first));
	EXPLAIN(why, scene_model(s, 10));
	assert_cause(0, "app runqueue 8 main;crunch");

	const struct blame *blames = cause_blames(&why, cause_at(&why, 0), &count);

	assert_int_equal(count, 2);
	assert_blame(&blames[0], second, 5);
	assert_blame(&blames[1], first, 3);
}

static void migrated_thread_waited_behind_each_cpu_in_turn(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t here = scene_outsider(s, "here"), there = scene_outsider(s, "there");
	size_t count;

	scene_preempt(s, app, 1, 9, here, NULL);
	scene_add(s, EVENT(migrate, MS(7), .thread = app, .from_cpu = 1));
	scene_add(s, EVENT(context_switch, MS(8), .cpu = 1, .prev = there));
	EXPLAIN(why, scene_model(s, 10));

	const struct blame *blames = cause_blames(&why, cause_at(&why, 0), &count);

	assert_int_equal(count, 2);
	assert_blame(&blames[0], there, 6);
	assert_blame(&blames[1], here, 2);
}

static void external_cause_names_its_waker(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t daemon = scene_outsider(s, "dbus");

	scene_wait(s, app, 1, 9, .by = daemon, .stack = IN_SOCKET);
	EXPLAIN(why, scene_model(s, 10));
	assert_cause(0, "app external 8 read;sock_read_iter");
	assert_int_equal(cause_at(&why, 0)->waker, daemon);
	assert_int_equal(cause_at(&why, 0)->wait, WAIT_SOCKET);
}

static void time_at_a_borrowed_stack_is_marked_as_inferred(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	scene_wait(s, app, 1, 4, .source = WAKE_TIMER, .site = 7, .stack = IN_SLEEP);
	scene_wait(s, app, 4, 9, .source = WAKE_TIMER, .site = 7);
	EXPLAIN(why, scene_model(s, 10));
	assert_cause(0, "app timer 8 nanosleep;do_nanosleep");
	assert_int_equal(cause_at(&why, 0)->inferred_ns, MS(5));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(chain_leads_from_the_subject_to_the_cause),
		cmocka_unit_test(loops_are_removed_from_a_chain),
		cmocka_unit_test(each_moment_of_a_long_run_goes_to_the_nearest_sample),
		cmocka_unit_test(samples_off_the_path_get_no_time),
		cmocka_unit_test(short_runs_share_the_samples_among_them),
		cmocka_unit_test(one_sample_stands_for_at_most_four_periods),
		cmocka_unit_test(run_queue_time_has_its_stack_and_who_was_ahead),
		cmocka_unit_test(migrated_thread_waited_behind_each_cpu_in_turn),
		cmocka_unit_test(external_cause_names_its_waker),
		cmocka_unit_test(time_at_a_borrowed_stack_is_marked_as_inferred),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
