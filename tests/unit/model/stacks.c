/* Names of frames, the frames that a reader sees first, and stacks that waits borrow. */
#include "scene.h"

static uint32_t sampled(struct scene *s, const char *frames, const struct model **model)
{
	uint32_t app = scene_command(s, "app");

	scene_samples(s, app, 0, 1, frames);
	*model = scene_model(s, 1);
	return model_stack(*model, model_thread(*model, app)->samples.items[0].raw_stack);
}

static void check_names(const char *frames, const char *expected)
{
	AUTO(scene) *s = scene_new();
	const struct model *model;

	assert_string_equal(scene_spell(s, sampled(s, frames, &model)), expected);
}

static void stripped_frame_is_named_by_its_module_and_function_start(void **state)
{
	check_names("main;/lib/liblzma.so.5!?", "main;liblzma.so.5+0x1200");
	check_names("[cut];inner;kernel!?", "[cut];inner;?");
}

static void frames_that_took_the_stack_are_left_out(void **state)
{
	check_names("main;kernel!schedule;kernel!__bpf_trace_sched_switch;kernel!bpf_prog_1",
		    "main;schedule");
	check_names("main;bpf_trace_run;work", "main;bpf_trace_run;work");
}

static void check_telling(const char *frames, const char *expected)
{
	AUTO(scene) *s = scene_new();
	const struct model *model;
	uint32_t stack = sampled(s, frames, &model);
	const struct frame *telling[TELLING_FRAMES];
	const char *text = "";

	stack_telling_frames(&model->stacks, stack, telling);
	for (size_t i = 0; i < TELLING_FRAMES && telling[i]; i++)
		text = scene_text(s, "%s%s%s", text, i ? " " : "", telling[i]->function);
	assert_string_equal(text, expected);
}

static void users_own_frames_come_first(void **state)
{
	check_telling("_start;main;serve;std::mutex::lock;" IN_MUTEX, "serve main");
	check_telling("main;libc.so.6!qsort;?;compare", "compare main");
	check_telling("main;walk;walk;walk", "walk main");
	check_telling("[cut];" IN_PIPE, "read");
	check_telling("kernel!do_exit", "do_exit");
}

/* The wait with no stack of its own comes first, so it has to borrow from later ones. */
static void check_borrowed(struct scene_wait borrower, const char *one, const char *another,
			   const char *expected)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	scene_wait_with(s, app, 1, 2, borrower);
	scene_wait(s, app, 3, 4, .site = 7, .stack = one);
	scene_wait(s, app, 5, 6, .site = 7, .stack = another);

	const struct model *model = scene_model(s, 10);
	const struct departure *departure =
		departure_of(model, model_thread(model, app)->waits.items);

	assert_string_equal(scene_spell(s, departure->stack), expected);
	assert_int_equal(departure->is_inferred, *expected != '\0');
	assert_int_equal(model->quality.stacks_inferred, *expected != '\0');
}

static void wait_borrows_only_from_its_own_site(void **state)
{
	const char *stack = "main;get;" IN_PIPE;

	check_borrowed((struct scene_wait){ .site = 7 }, stack, stack, "main;get;read;pipe_read");
	check_borrowed((struct scene_wait){ .site = 7, .arg0 = 4 }, stack, stack, "main;get;read");
	check_borrowed((struct scene_wait){ .site = 8 }, stack, stack, "");
	check_borrowed((struct scene_wait){ .site = 7, .syscall = CALL(1) }, stack, stack, "");
}

static void ambiguous_site_lends_only_what_its_stacks_share(void **state)
{
	struct scene_wait borrower = { .site = 7 };

	check_borrowed(borrower, "main;a;get;" IN_PIPE, "main;b;get;" IN_PIPE,
		       "[cut];get;read;pipe_read");
	check_borrowed(borrower, "main:1;get", "main:2;get", "main;get");
	check_borrowed(borrower, "get;kernel!vfs_read;kernel!pipe_read",
		       "get;kernel!vfs_read;kernel!tty_read", "get;vfs_read");
}

static void threads_do_not_borrow_from_each_other(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t other = scene_thread(s, app, "other", 0);

	scene_wait(s, app, 1, 2, .site = 7, .stack = "main");
	scene_wait(s, other, 1, 2, .site = 7);

	const struct model *model = scene_model(s, 10);

	assert_int_equal(departure_of(model, model_thread(model, other)->waits.items)->stack, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stripped_frame_is_named_by_its_module_and_function_start),
		cmocka_unit_test(frames_that_took_the_stack_are_left_out),
		cmocka_unit_test(users_own_frames_come_first),
		cmocka_unit_test(wait_borrows_only_from_its_own_site),
		cmocka_unit_test(ambiguous_site_lends_only_what_its_stacks_share),
		cmocka_unit_test(threads_do_not_borrow_from_each_other),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
