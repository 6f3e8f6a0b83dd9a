#include "analysis/views.h"
#include "base/text.h"
#include "base/units.h"
#include "unit.h"

enum {
	READ = 0,
	EXECVE = 59,
};

#define HOUR (3600 * NS_PER_S)
#define BEGIN                                                                            \
	EVENT(syscall_filter, 0, .min_ns = 0),                                           \
		EVENT(thread, 0, .id = 1, .pid = 7, .tid = 7, .origin = ORIGIN_ATTACHED, \
		      .state = STATE_RUNNING)
#define LEAVE(time, how) EVENT(context_switch, time, .prev = 1, .state = (how), .syscall = READ + 1)
#define ARRIVE(time, ...) EVENT(context_switch, time, .next = 1, __VA_ARGS__)
#define STOP(time) EVENT(stop, time, .reason = STOP_DURATION)

struct outcome {
	struct model *model;
	struct table *rows;
};

static void outcome_free(struct outcome *outcome)
{
	table_free(outcome->rows);
	model_free(outcome->model);
}

static struct outcome view(const struct event *events, size_t count)
{
	struct outcome outcome;

	assert_ok(model_new(&outcome.model));
	for (size_t i = 0; i < count; i++)
		assert_ok(model_add(outcome.model, &events[i]));
	assert_ok(model_finish(outcome.model));
	assert_ok(view_find("syscalls")
			  ->table(outcome.model, &(struct view_options){ 0 }, &outcome.rows));
	assert_int_equal(table_rows(outcome.rows), 1);
	return outcome;
}

#define ONLY_CALL(...)                                        \
	const struct event events[] = { BEGIN, __VA_ARGS__ }; \
	CLEANUP(outcome_free) struct outcome outcome = view(events, COUNT_OF(events))

/* -1 for null. */
static int64_t value(const struct outcome *outcome, const char *key)
{
	const struct cell *row = table_row(outcome->rows, 0);

	for (size_t i = 0; i < outcome->rows->column_count; i++)
		if (text_equal(outcome->rows->columns[i].key, key))
			return row[i].kind == CELL_NULL ? -1 : row[i].number;
	abort();
}

static void assert_split(const struct outcome *outcome, int64_t running_ns, int64_t queued_ns,
			 int64_t blocked_ns)
{
	assert_int_equal(value(outcome, "running_ns"), running_ns);
	assert_int_equal(value(outcome, "queued_ns"), queued_ns);
	assert_int_equal(value(outcome, "blocked_ns"), blocked_ns);
}

static void only_waits_within_a_call_count(void **state)
{
	ONLY_CALL(LEAVE(10, STATE_SLEEPING), ARRIVE(90, .woken_ago_ns = 5),
		  LEAVE(110, STATE_SLEEPING), ARRIVE(200, .woken_ago_ns = 20),
		  LEAVE(230, STATE_RUNNABLE), ARRIVE(233, .cpu = 0),
		  EVENT(syscall, 255, .thread = 1, .ns = 150, .ended_ago_ns = 5, .result = 9),
		  LEAVE(260, STATE_SLEEPING), STOP(300));

	assert_int_equal(value(&outcome, "start_ns"), 100);
	assert_int_equal(value(&outcome, "result"), 9);
	assert_split(&outcome, 57, 23, 70);
}

static void a_call_of_hours_does_not_wrap(void **state)
{
	ONLY_CALL(LEAVE(10, STATE_SLEEPING), ARRIVE(30 * HOUR, .woken_ago_ns = 2 * HOUR),
		  EVENT(syscall, 30 * HOUR + 5, .thread = 1, .ns = 30 * HOUR), STOP(31 * HOUR));

	assert_int_equal(value(&outcome, "ns"), 30 * HOUR);
	assert_split(&outcome, 10, 2 * HOUR, 28 * HOUR - 10);
}

static void lost_switches_make_the_split_unknown(void **state)
{
	ONLY_CALL(LEAVE(10, STATE_SLEEPING), ARRIVE(90, .flags = SWITCH_NEXT_GAP),
		  EVENT(syscall, 100, .thread = 1, .ns = 95), STOP(100));

	assert_int_equal(value(&outcome, "ns"), 95);
	assert_split(&outcome, -1, -1, -1);
}

static void an_exec_has_the_waits_of_both_programs(void **state)
{
	ONLY_CALL(LEAVE(10, STATE_IO_WAIT), ARRIVE(30, .cpu = 0),
		  EVENT(exec, 40, .thread = 1, .tid = 7), LEAVE(50, STATE_RUNNABLE),
		  ARRIVE(57, .cpu = 0), EVENT(syscall, 60, .thread = 1, .number = EXECVE, .ns = 55),
		  STOP(60));

	assert_int_equal(value(&outcome, "thread"), 1);
	assert_split(&outcome, 28, 7, 20);
}

static void a_thread_that_leaves_the_target_keeps_its_call(void **state)
{
	ONLY_CALL(LEAVE(10, STATE_SLEEPING), EVENT(leave, 50, .thread = 1), STOP(90));

	assert_int_equal(value(&outcome, "in_progress"), true);
	assert_int_equal(value(&outcome, "start_ns"), -1);
	assert_split(&outcome, 0, 0, 40);
}

static void a_cut_after_an_unfinished_call_does_not_repeat_it(void **state)
{
	ONLY_CALL(LEAVE(10, STATE_SLEEPING),
		  EVENT(syscall, 50, .thread = 1, .ns = 45, .flags = CALL_IN_PROGRESS));

	assert_int_equal(value(&outcome, "result"), -1);
	assert_split(&outcome, 5, 0, 40);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_waits_within_a_call_count),
		cmocka_unit_test(a_call_of_hours_does_not_wrap),
		cmocka_unit_test(lost_switches_make_the_split_unknown),
		cmocka_unit_test(an_exec_has_the_waits_of_both_programs),
		cmocka_unit_test(a_thread_that_leaves_the_target_keeps_its_call),
		cmocka_unit_test(a_cut_after_an_unfinished_call_does_not_repeat_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
