/* The sums behind `report waits`, `report locks` and `report runqueue`. */
#include "analysis/locks.h"
#include "analysis/wait_sums.h"
#include "trail.h"

#define ON_LOCK(address) \
	.stack = "lookup;" IN_MUTEX, .syscall = CALL(202), .arg0 = (address), .arg1 = 128

static const struct cell *cell_of(const struct table *table, size_t row, const char *key)
{
	for (size_t i = 0; i < table->column_count; i++)
		if (strcmp(table->columns[i].key, key) == 0)
			return &table_row(table, row)[i];
	abort();
}

static void holder_is_whoever_releases_next(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app"), first = scene_thread(s, app, "first", 1);
	uint32_t last = scene_thread(s, app, "last", 1);
	CLEANUP(contention_free) struct contention found = { 0 };
	size_t count;

	scene_samples(s, app, 0, 40, "rebuild");
	scene_wait(s, first, 10, 40, .by = app, ON_LOCK(0x1000));
	scene_wait(s, first, 40.5, 60, .source = WAKE_TIMER, .stack = "flush;" IN_SLEEP);
	scene_wait(s, last, 20, 60, .by = first, .queued = 2, ON_LOCK(0x1000));
	assert_ok(contention_find(scene_model(s, 100), &(struct view_options){ 0 }, &found));

	const struct lock_sum *sum = set_item(&found.sums, 1);
	const struct holding *holding = contention_holdings(&found, sum, &count);

	assert_int_equal(sum->thread, last);
	assert_int_equal(sum->ns, MS(42));
	assert_int_equal(sum->histogram.slots[15], 1);
	assert_int_equal(found.crowds[sum->lock].max_waiters, 2);
	assert_int_equal(count, 3);
	assert_int_equal(holding[0].thread, app);
	assert_int_equal(holding[0].ns, MS(20));
	assert_string_equal(scene_spell(s, holding[0].stack), "rebuild");
	assert_int_equal(holding[1].thread, first);
	assert_int_equal(holding[1].wait, WAIT_SLEEP);
	assert_int_equal(holding[1].ns, MS(19.5));
}

static void waits_of_hours_do_not_wrap(void **state)
{
	const double day = 24 * 3600 * 1000.0;
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app"), holder = scene_thread(s, app, "holder", 1);
	CLEANUP(contention_free) struct contention found = { 0 };
	CLEANUP(set_free) struct set sums = EMPTY_WAIT_SUMS;

	scene_wait(s, app, 2, 2 + day, .by = holder, .queued = day, ON_LOCK(0x1000));

	const struct model *model = scene_model(s, 3 * day);

	assert_ok(sum_waits(model, &(struct filter){ 0 }, &sums));
	assert_ok(contention_find(model, &(struct view_options){ 0 }, &found));

	const struct wait_sum *waited = set_item(&sums, 1);
	const struct lock_sum *locked = set_item(&found.sums, 1);

	assert_int_equal(waited->ns, MS(2 * day));
	assert_int_equal(waited->delay_ns, MS(day));
	assert_int_equal(locked->max_ns, MS(2 * day));
	assert_int_equal(locked->histogram.slots[HISTOGRAM_SLOTS - 1], 1);
}

static void condition_wait_is_idle_unless_the_command_waits_for_it(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app"), worker = scene_thread(s, app, "worker", 1);
	uint32_t spare = scene_thread(s, app, "spare", 1);
	const char *stack = "libc.so.6!pthread_cond_wait;kernel!futex_wait";
	CLEANUP(set_free) struct set sums = EMPTY_WAIT_SUMS;

	scene_wait(s, app, 50, 90, .by = worker, .stack = stack, .arg1 = 137);
	scene_wait(s, spare, 2, NEVER, .stack = stack, .arg1 = 137);
	assert_ok(sum_waits(scene_model(s, 100), &(struct filter){ 0 }, &sums));

	const struct wait_sum *rows = set_item(&sums, 1);

	assert_int_equal(sums.count, 2);
	assert_true(rows[0].thread == app && !rows[0].is_idle);
	assert_true(rows[1].thread == spare && rows[1].is_idle && rows[1].ns == MS(98));
}

static void throttle_takes_its_part_of_a_delay_from_the_queue(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app"), hog = scene_outsider(s, "hog");
	AUTO(table) *rows = NULL;

	scene_preempt(s, app, 10, 90, hog, "work");
	scene_add(s, EVENT(object, MS(89), .id = 7, .kind = OBJECT_CGROUP,
			   .name = wire_text_of("/web")));
	scene_add(s, EVENT(throttle, MS(89), .thread = app, .cgroup = 7, .began_ago_ns = MS(69),
			   .ended_ago_ns = MS(9)));

	const struct model *model = scene_model(s, 100);

	assert_ok(view_find("runqueue")->table(model, &(struct view_options){ 0 }, &rows));
	assert_int_equal(cell_of(rows, 0, "ns")->number, MS(80));
	assert_int_equal(cell_of(rows, 0, "throttled_ns")->number, MS(60));
	assert_string_equal(cell_of(rows, 0, "cgroup")->text, "/web");
	assert_int_equal(cell_of(cell_of(rows, 0, "ahead")->table, 0, "ns")->number, MS(20));
}

static void delay_lists_its_last_512_turns(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app"), hog = scene_outsider(s, "hog");
	AUTO(table) *delays = NULL;

	scene_preempt(s, app, 10, 610, hog, "work");
	for (int i = 11; i < 610; i++)
		scene_add(s, EVENT(context_switch, MS(i), .prev = hog));
	assert_ok(view_find("runqueue")
			  ->sections[0]
			  .table(scene_model(s, 700), &(struct view_options){ 0 }, &delays));
	assert_int_equal(cell_of(delays, 0, "ahead_omitted")->number, 88);
	assert_int_equal(table_rows(cell_of(delays, 0, "ahead")->table), 512);
	assert_int_equal(cell_of(cell_of(delays, 0, "ahead")->table, 511, "start_ns")->number,
			 MS(609));
}

static void thread_that_vanished_among_lost_events_is_unknown_from_then(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	scene_wait(s, app, 10, NEVER, .stack = IN_SLEEP);
	scene_add(s, EVENT(loss, MS(50), .what = LOSS_EVENTS, .count = 3));
	assert_path(s, 100, "app cpu 0-10, app unknown 10-100");
}

static void wakeup_that_the_kernel_left_out_is_known_only_for_a_sleep(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	scene_wait(s, app, 10, 40, .stack = IN_SLEEP);
	scene_wait(s, app, 50, 90, .stack = IN_PIPE);
	assert_path(
		s, 100,
		"app cpu 0-10, app timer 10-40, app cpu 40-50, app unknown 50-90, app cpu 90-100");
}

static void poll_inside_a_programs_own_lock_is_not_idle(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t backend = scene_attached(s, 0, "backend");
	CLEANUP(set_free) struct set sums = EMPTY_WAIT_SUMS;

	scene_wait(s, backend, 10, 20, .source = WAKE_TIMER, .stack = "LockAcquire;await;" IN_POLL);
	scene_wait(s, backend, 30, 90, .source = WAKE_TIMER, .stack = "ReadBlock;await;" IN_POLL);
	assert_ok(sum_waits(scene_model(s, 100), &(struct filter){ 0 }, &sums));

	const struct wait_sum *rows = set_item(&sums, 1);

	assert_true(rows[0].ns == MS(10) && !rows[0].is_idle);
	assert_true(rows[1].ns == MS(60) && rows[1].is_idle);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(holder_is_whoever_releases_next),
		cmocka_unit_test(waits_of_hours_do_not_wrap),
		cmocka_unit_test(condition_wait_is_idle_unless_the_command_waits_for_it),
		cmocka_unit_test(throttle_takes_its_part_of_a_delay_from_the_queue),
		cmocka_unit_test(wakeup_that_the_kernel_left_out_is_known_only_for_a_sleep),
		cmocka_unit_test(poll_inside_a_programs_own_lock_is_not_idle),
		cmocka_unit_test(delay_lists_its_last_512_turns),
		cmocka_unit_test(thread_that_vanished_among_lost_events_is_unknown_from_then),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
