#include "scene.h"

static const struct wait *wait_at(const struct model *model, uint32_t thread, size_t index)
{
	assert_true(index < model_thread(model, thread)->waits.count);
	return &model_thread(model, thread)->waits.items[index];
}

static void assert_times(const struct wait *wait, double left, double woken, double ran)
{
	assert_int_equal(wait->left_ns, MS(left));
	assert_int_equal(wait->woken_ns, MS(woken));
	assert_int_equal(wait->ran_ns, MS(ran));
}

static void wait_is_blocked_and_then_runnable(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app"), worker = scene_thread(s, app, "worker", 1);

	scene_wait(s, app, 2, 10, .by = worker, .queued = 3, .stack = "main:7;" IN_MUTEX,
		   .waker_stack = "work;unlock");

	const struct model *model = scene_model(s, 20);
	const struct wait *wait = wait_at(model, app, 0);

	assert_times(wait, 2, 10, 13);
	assert_int_equal(arrival_of(model, wait)->waker, worker);
	assert_int_equal(wait_kind_of(model, wait), WAIT_MUTEX);
	assert_string_equal(scene_spell(s, departure_of(model, wait)->stack),
			    "main;pthread_mutex_lock;futex_wait");
	assert_string_equal(scene_spell(s, model_stack(model, arrival_of(model, wait)->raw_stack)),
			    "work;unlock");
}

static void wake_up_is_never_before_its_wait(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	scene_wait(s, app, 2, NEVER, .cpu = 0);
	scene_add(s, EVENT(context_switch, MS(5), .next = app, .woken_ago_ns = MS(4)));
	assert_times(wait_at(scene_model(s, 20), app, 0), 2, 2, 5);
}

static void our_own_loss_makes_a_gap_since_the_last_known_switch(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	scene_wait(s, app, 2, NEVER, .stack = IN_PIPE);
	scene_add(s, EVENT(context_switch, MS(9), .prev = app, .state = STATE_SLEEPING,
			   .flags = SWITCH_PREV_GAP));

	const struct model *model = scene_model(s, 20);

	assert_times(wait_at(model, app, 0), 2, 9, 9);
	assert_int_equal(departure_of(model, wait_at(model, app, 0))->state, STATE_UNKNOWN);
	assert_times(wait_at(model, app, 1), 9, 20, 20);
	assert_int_equal(model->quality.kernel_gaps, 0);
}

static void switch_that_the_kernel_left_out_is_a_counted_gap(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	scene_add(s, EVENT(context_switch, MS(5), .next = app));

	const struct model *model = scene_model(s, 20);

	assert_times(wait_at(model, app, 0), 0, 5, 5);
	assert_int_equal(model->quality.kernel_gaps, 1);
	assert_int_equal(model->quality.events_lost, 0);
}

static void add_recovered_switch(struct scene *s, uint32_t thread)
{
	scene_wait(s, thread, 2, NEVER, .cpu = 0);
	scene_add(s, EVENT(context_switch, MS(15), .next = thread, .flags = SWITCH_RECOVERED,
			   .wake_source = WAKE_TIMER, .woken_ago_ns = MS(10), .late_ns = MS(6)));
}

static void recovered_switch_is_dated_by_cpu_time(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	add_recovered_switch(s, app);

	const struct model *model = scene_model(s, 20);

	assert_times(wait_at(model, app, 0), 2, 5, 9);
	assert_int_equal(model->quality.kernel_gaps, 1);
}

static void recovered_switch_is_no_later_than_the_first_sample(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	add_recovered_switch(s, app);
	scene_samples(s, app, 7, 15, "main");
	assert_times(wait_at(scene_model(s, 20), app, 0), 2, 5, 7.5);
}

static void late_stack_goes_to_the_wait_that_it_names(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	scene_wait(s, app, 2, 4, .source = WAKE_TIMER);
	scene_wait(s, app, 5, 9, .source = WAKE_TIMER);
	scene_add(s, EVENT(wait_stack, MS(8), .thread = app, .left_ago_ns = MS(6),
			   .stack = scene_stack(s, "first")));
	scene_add(s, EVENT(wait_stack, MS(8), .thread = app, .left_ago_ns = MS(1),
			   .stack = scene_stack(s, "of_no_wait")));

	const struct model *model = scene_model(s, 20);

	assert_string_equal(scene_spell(s, departure_of(model, wait_at(model, app, 0))->stack),
			    "first");
	assert_int_equal(departure_of(model, wait_at(model, app, 1))->stack, 0);
}

static void cpu_beyond_the_limit_is_refused(void **state)
{
	AUTO(model) *model = NULL;

	assert_ok(model_new(&model));
	assert_fails_with(model_add(model, &EVENT(context_switch, 0, .cpu = CPUS_MAX)), "limit");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(wait_is_blocked_and_then_runnable),
		cmocka_unit_test(wake_up_is_never_before_its_wait),
		cmocka_unit_test(our_own_loss_makes_a_gap_since_the_last_known_switch),
		cmocka_unit_test(switch_that_the_kernel_left_out_is_a_counted_gap),
		cmocka_unit_test(recovered_switch_is_dated_by_cpu_time),
		cmocka_unit_test(recovered_switch_is_no_later_than_the_first_sample),
		cmocka_unit_test(late_stack_goes_to_the_wait_that_it_names),
		cmocka_unit_test(cpu_beyond_the_limit_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
