/* A thread that waits for the GIL times out again and again, and its holder is the cause. */
#include "trail.h"

enum {
	GIL = 0x5000,
	GIL_BYTES = 208
};

static void sight(struct scene *s, uint32_t holder, double at)
{
	scene_add(s, EVENT(gil, MS(at), .thread = 1, .address = GIL, .size = GIL_BYTES,
			   .holder = holder));
}

#define wait_on(s, address, thread, from, to, ...)                               \
	scene_wait(s, thread, from, to, .syscall = CALL(202), .arg0 = (address), \
		   .stack = "main;" IN_FUTEX, __VA_ARGS__)

static void each_timeout_belongs_to_the_holder_of_its_time(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app"), one = scene_thread(s, app, "one", 0.5),
		 two = scene_thread(s, app, "two", 0.5);

	sight(s, one, 1);
	sight(s, two, 8);
	scene_samples(s, one, 1, 8, "first");
	wait_on(s, GIL + 72, app, 2, 7, .source = WAKE_TIMER);
	wait_on(s, GIL + 76, app, 7.5, 12, .source = WAKE_TIMER);

	const struct model *model = scene_model(s, 13);
	const struct wait *waits = model_thread(model, app)->waits.items;

	assert_string_equal(
		trail_of(s, model, (struct subject_options){ 0 }),
		"app cpu 0-2, one cpu 2-7, app cpu 7-7.5, two cpu 7.5-12, app cpu 12-13");
	assert_int_equal(wait_kind_of(model, &waits[0]), WAIT_GIL);
	assert_string_equal(
		scene_spell(s, model_stack(model, arrival_of(model, &waits[0])->raw_stack)),
		"first");
	assert_string_equal(wait_object(model, &waits[0]), "GIL");
	assert_int_equal(departure_of(model, &waits[0])->object,
			 departure_of(model, &waits[1])->object);
}

static void a_timeout_with_no_known_holder_is_unknown(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	sight(s, app, 1);
	wait_on(s, GIL, app, 2, 7, .source = WAKE_TIMER);
	assert_path(s, 8, "app cpu 0-2, app unknown 2-7, app cpu 7-8");
}

static void a_futex_next_to_the_gil_is_not_the_gil(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	sight(s, scene_thread(s, app, "other", 0.5), 1);
	wait_on(s, GIL + GIL_BYTES, app, 2, 7, .source = WAKE_TIMER);
	assert_path(s, 8, "app cpu 0-2, app timer 2-7, app cpu 7-8");
}

static void only_the_standard_library_is_runtime(void **state)
{
	assert_true(python_file_is_runtime("/usr/lib/python3.11/threading.py"));
	assert_true(python_file_is_runtime(
		"/opt/python3.12/lib/python3.12/concurrent/futures/_base.py"));
	assert_false(python_file_is_runtime("/usr/lib/python3.11/site-packages/mine/threading.py"));
	assert_false(python_file_is_runtime("queue.py"));
	assert_false(python_file_is_runtime(NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_timeout_belongs_to_the_holder_of_its_time),
		cmocka_unit_test(a_timeout_with_no_known_holder_is_unknown),
		cmocka_unit_test(a_futex_next_to_the_gil_is_not_the_gil),
		cmocka_unit_test(only_the_standard_library_is_runtime),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
