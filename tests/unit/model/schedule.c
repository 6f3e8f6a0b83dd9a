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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(wait_is_blocked_and_then_runnable),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
