/* Each rule of evidence, beside the nearest case in which it must not apply. */
#include "trail.h"

static void check_join(double ended, bool delivers, const char *expected)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app"), helper = scene_thread(s, app, "helper", 1);

	if (delivers)
		scene_wait(s, app, 499, 500, .by = helper, .stack = IN_MUTEX);
	scene_wait(s, app, 501, ended, .by = helper, .exiting = true, .stack = IN_JOIN);
	assert_path(s, 600, expected);
}

static void helper_that_ends_as_soon_as_it_is_joined_was_told_to_stop(void **state)
{
	check_join(506, false, "app cpu 0-501, helper cpu 501-506, app cpu 506-600");
	check_join(507, false, "app cpu 0-1, helper cpu 1-507, app cpu 507-600");
}

static void helper_that_has_just_delivered_was_not_told_to_stop(void **state)
{
	check_join(506, true, "app cpu 0-1, helper cpu 1-506, app cpu 506-600");
}

static void time_in_the_run_queue_is_not_work_that_a_helper_had_left(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t helper = scene_thread(s, app, "helper", 1);

	scene_preempt(s, helper, 502, 550, 0, NULL);
	scene_wait(s, app, 501, 551, .by = helper, .exiting = true, .stack = IN_JOIN);
	assert_path(
		s, 600,
		"app cpu 0-501, helper cpu 501-502, helper runqueue 502-550, helper cpu 550-551, app cpu 551-600");
}

static void check_sleeper(int laps, const char *expected)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app"), helper = scene_thread(s, app, "helper", 1);

	for (int lap = laps; lap; lap--)
		scene_wait(s, helper, 551 - 100 * lap, 651 - 100 * lap, .source = WAKE_TIMER,
			   .stack = "tick;" IN_SLEEP);
	scene_wait(s, app, 501, 552, .by = helper, .exiting = true, .stack = IN_JOIN);
	assert_path(s, 600, expected);
}

static void last_sleep_of_a_polling_helper_counts_only_from_the_join(void **state)
{
	check_sleeper(3,
		      "app cpu 0-501, helper timer 501-551, helper cpu 551-552, app cpu 552-600");
	check_sleeper(
		2,
		"app cpu 0-1, helper cpu 1-351, helper timer 351-551, helper cpu 551-552, app cpu 552-600");
}

static void check_laps(double resumed, const char *second_stack, const char *expected)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app"), worker = scene_thread(s, app, "worker", 1);

	scene_wait(s, app, 10, 50, .source = WAKE_TIMER, .stack = "await;" IN_POLL);
	scene_wait(s, app, resumed, 90, .by = worker, .stack = second_stack);
	assert_path(s, 100, expected);
}

static void loop_around_a_timeout_is_one_wait(void **state)
{
	check_laps(51, "await;" IN_POLL, "app cpu 0-10, worker cpu 10-90, app cpu 90-100");
}

static void timeout_elsewhere_or_before_real_work_is_its_own_wait(void **state)
{
	check_laps(
		51, "other;" IN_POLL,
		"app cpu 0-10, app timer 10-50, app cpu 50-51, worker cpu 51-90, app cpu 90-100");
	check_laps(
		55, "await;" IN_POLL,
		"app cpu 0-10, app timer 10-50, app cpu 50-55, worker cpu 55-90, app cpu 90-100");
}

static void being_preempted_between_two_laps_is_not_work(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t worker = scene_thread(s, app, "worker", 1);

	scene_wait(s, app, 10, 50, .source = WAKE_TIMER, .stack = IN_POLL);
	scene_preempt(s, app, 51, 70, 0, NULL);
	scene_wait(s, app, 71, 90, .by = worker, .stack = IN_POLL);
	assert_path(s, 100, "app cpu 0-10, worker cpu 10-90, app cpu 90-100");
}

/* A worker gets a job at 10 ms and finishes it at 90, while the main thread does something else. */
struct job {
	const char *before, *after; /* what the worker does around the wait, if not the job */
	const char *wait;
	double waited_from;
	bool given_by_another;
};

static void check_job(struct job job, double followed_from)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app"), worker = scene_thread(s, app, "worker", 1);
	uint32_t giver = job.given_by_another ? scene_outsider(s, "another") : app;
	double from = job.waited_from > 0 ? job.waited_from : 60;

	scene_wait(s, worker, 2, 10, .by = giver, .stack = IN_FUTEX);
	scene_samples(s, worker, 10, from, job.before ?: "job");
	scene_samples(s, worker, from, 90, "job");
	scene_samples(s, worker, 90, 100, job.after ?: "tidy");
	scene_wait(s, app, from, 90, .by = worker, .stack = job.wait ?: IN_FUTEX);
	assert_path(s, 100,
		    scene_text(s, "app cpu 0-%g, worker cpu %g-90, app cpu 90-100", followed_from,
			       followed_from));
}

static void job_that_the_waiter_gave_is_followed_to_its_start(void **state)
{
	check_job((struct job){ 0 }, 10);
	check_job((struct job){ .waited_from = 73 }, 10);
}

static void job_is_not_followed_without_evidence(void **state)
{
	check_job((struct job){ .given_by_another = true }, 60);
	check_job((struct job){ .before = "other_work" }, 60);
	check_job((struct job){ .after = "job" }, 60);
	check_job((struct job){ .waited_from = 75 }, 75);
	check_job((struct job){ .wait = IN_SOCKET }, 60);
	check_job((struct job){ .wait = IN_POLL }, 60);
}

/* Items come at 20 ms and at 90, and the consumer works on the first until `busy_until`. */
static void check_stream(const char *wait, const char *before, double busy_until, bool is_stream)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app"), source = scene_process(s, app, "source", 1);

	if (before) {
		scene_samples(s, source, 20, busy_until, before);
		scene_samples(s, source, busy_until, 100, "produce");
	}
	scene_wait(s, app, 2, 20, .by = source, .stack = wait);
	scene_wait(s, app, busy_until, 90, .by = source, .stack = wait);
	assert_path(
		s, 100,
		is_stream ?
			"app cpu 0-2, source cpu 2-90, app cpu 90-100" :
			scene_text(
				s,
				"app cpu 0-2, source cpu 2-20, app cpu 20-%g, source cpu %g-90, app cpu 90-100",
				busy_until, busy_until));
}

static void faster_end_of_a_stream_is_off_the_path(void **state)
{
	check_stream(IN_FUTEX, "produce", 60, true);
	check_stream(IN_PIPE, "produce", 80, true);
	check_stream(IN_PIPE, NULL, 60, true);
}

static void waits_in_a_row_are_not_always_a_stream(void **state)
{
	check_stream(IN_FUTEX, NULL, 60, false);
	check_stream(IN_FUTEX, "produce", 80, false);
	check_stream(IN_PIPE, "produce", 85, false);
	check_stream(IN_PIPE, "other_work", 60, false);
	check_stream(IN_MUTEX, "produce", 60, false);
	check_stream(IN_SOCKET, "produce", 60, false);
}

static void waits_at_two_places_are_not_a_stream(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t source = scene_process(s, app, "source", 1);

	scene_wait(s, app, 2, 20, .by = source, .stack = "header;" IN_PIPE);
	scene_wait(s, app, 60, 90, .by = source, .stack = "body;" IN_PIPE);
	assert_path(
		s, 100,
		"app cpu 0-2, source cpu 2-20, app cpu 20-60, source cpu 60-90, app cpu 90-100");
}

static void requests_over_a_pair_of_pipes_are_not_a_stream(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t server = scene_process(s, app, "server", 1);

	scene_wait(s, app, 2, 20, .by = server, .stack = IN_PIPE);
	scene_wait(s, server, 21, 59, .by = app, .stack = IN_PIPE);
	scene_wait(s, app, 60, 90, .by = server, .stack = IN_PIPE);
	assert_path(
		s, 100,
		"app cpu 0-2, server cpu 2-21, app cpu 21-59, server cpu 59-90, app cpu 90-100");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(helper_that_ends_as_soon_as_it_is_joined_was_told_to_stop),
		cmocka_unit_test(helper_that_has_just_delivered_was_not_told_to_stop),
		cmocka_unit_test(time_in_the_run_queue_is_not_work_that_a_helper_had_left),
		cmocka_unit_test(last_sleep_of_a_polling_helper_counts_only_from_the_join),
		cmocka_unit_test(loop_around_a_timeout_is_one_wait),
		cmocka_unit_test(timeout_elsewhere_or_before_real_work_is_its_own_wait),
		cmocka_unit_test(being_preempted_between_two_laps_is_not_work),
		cmocka_unit_test(job_that_the_waiter_gave_is_followed_to_its_start),
		cmocka_unit_test(job_is_not_followed_without_evidence),
		cmocka_unit_test(faster_end_of_a_stream_is_off_the_path),
		cmocka_unit_test(waits_in_a_row_are_not_always_a_stream),
		cmocka_unit_test(waits_at_two_places_are_not_a_stream),
		cmocka_unit_test(requests_over_a_pair_of_pipes_are_not_a_stream),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
