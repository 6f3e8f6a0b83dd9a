#include "analysis/diff.h"

#include "scene.h"

struct pair {
	struct scene *scenes[SIDES];
	struct explanation explanations[SIDES];
	struct diff diff;
};

static void pair_free(struct pair *pair)
{
	diff_free(&pair->diff);
	for (size_t side = 0; side < SIDES; side++) {
		explanation_free(&pair->explanations[side]);
		scene_free(pair->scenes[side]);
	}
}

#define PAIR(variable) CLEANUP(pair_free) struct pair variable = { { scene_new(), scene_new() } }

static void compare(struct pair *pair, double before_end, double after_end)
{
	for (size_t side = 0; side < SIDES; side++)
		assert_ok(explain(scene_model(pair->scenes[side], side ? after_end : before_end),
				  &(struct subject_options){ 0 }, &pair->explanations[side]));
	assert_ok(
		diff_compare(&pair->explanations[BEFORE], &pair->explanations[AFTER], &pair->diff));
}

/* "program kind function before after", in milliseconds, for each change in turn. */
static const char *spelled(struct pair *pair)
{
	const char *text = "";

	for (size_t i = 0; i < pair->diff.changes.count; i++) {
		const struct change *change = change_at(&pair->diff, i);

		text = scene_text(pair->scenes[0], "%s%s%s %s %s %g %g", text, i ? ", " : "",
				  change->program, cause_kind_name(change->kind),
				  change->function ?: "-", (double)change->ns[BEFORE] / 1e6,
				  (double)change->ns[AFTER] / 1e6);
	}
	return text;
}

static void causes_match_whatever_their_lines_and_callers(void **state)
{
	PAIR(pair);
	struct scene *a = pair.scenes[BEFORE], *b = pair.scenes[AFTER];
	uint32_t old = scene_command(a, "app"), new = scene_command(b, "app");

	scene_samples(a, old, 0, 10, "main:3;parse:10");
	scene_samples(a, old, 10, 30, "main:4;sort:20");
	scene_samples(b, new, 0, 12, "main:8;parse:15");
	scene_samples(b, new, 12, 15, "main:9;again;parse:16;libc.so.6!memcpy");
	scene_wait(b, new, 15, 22, .source = WAKE_TIMER, .stack = "main:9;parse:17;" IN_SLEEP);
	compare(&pair, 30, 22);
	assert_string_equal(spelled(&pair),
			    "app cpu sort 20 0, app timer parse 0 7, app cpu parse 10 15");
	assert_null(pair.diff.renamed[BEFORE]);
}

static void one_function_in_two_programs_is_two_causes(void **state)
{
	PAIR(pair);

	for (int side = BEFORE; side < SIDES; side++) {
		struct scene *s = pair.scenes[side];
		uint32_t make = scene_command(s, "make");

		/* This gives the compiler another pid. */
		if (side == AFTER)
			scene_outsider(s, "bystander");

		uint32_t cc = scene_process(s, make, "cc", 4);

		scene_exec(s, cc, 4, "cc");
		scene_samples(s, make, 0, 4, "main");
		scene_samples(s, cc, 4, 10 + 5 * side, "main");
		scene_wait(s, make, 4, 10 + 5 * side, .by = cc, .exiting = true);
	}
	compare(&pair, 10, 15);
	assert_string_equal(spelled(&pair), "cc cpu main 6 11, make cpu main 4 4");
}

static void run_queue_is_one_cause_wherever_it_struck(void **state)
{
	PAIR(pair);

	for (int side = BEFORE; side < SIDES; side++) {
		struct scene *s = pair.scenes[side];
		uint32_t app = scene_command(s, "app");

		scene_samples(s, app, 0, 5, "main");
		scene_preempt(s, app, 5, 8 + side, 0, side ? "main;here" : "main;there");
	}
	compare(&pair, 8, 9);
	assert_string_equal(spelled(&pair), "app runqueue - 3 4, app cpu main 5 5");
}

/* Runs for 5 ms in a function that has no symbol. */
static void run_stripped(struct scene *s, const char *program, const char *build_id, uint64_t start)
{
	enum {
		ID = 1000
	};
	uint32_t thread = scene_command(s, program);

	scene_add(s, EVENT(module, 0, .id = ID, .path = wire_text_of(program), .kind = MODULE_FILE,
			   .build_id = wire_text_of(build_id)));
	scene_add(s, EVENT(frame, 0, .id = ID, .module = ID, .address = start + 4,
			   .function_start = start));
	scene_add(s, EVENT(stack, 0, .id = ID, .frame = ID));
	scene_add(s, EVENT(sample, MS(2), .thread = thread, .stack = ID));
}

static void check_stripped(const char *old_id, const char *new_id, const char *expected)
{
	PAIR(pair);

	run_stripped(pair.scenes[BEFORE], "app", old_id, 0x100);
	run_stripped(pair.scenes[AFTER], "app", new_id, 0x200);
	compare(&pair, 5, 6);
	assert_string_equal(spelled(&pair), expected);
	assert_int_equal(!!pair.diff.blurred, !!strchr(expected, '?'));
}

static void addresses_are_compared_only_within_one_build(void **state)
{
	check_stripped("aa", "aa", "app cpu app+0x200 0 6, app cpu app+0x100 5 0");
	check_stripped("aa", "bb", "app cpu app+? 5 6");
	check_stripped("", "", "app cpu app+? 5 6");
}

static void commands_with_different_names_are_one_program(void **state)
{
	PAIR(pair);

	run_stripped(pair.scenes[BEFORE], "app-old", "aa", 0x100);
	run_stripped(pair.scenes[AFTER], "app-new", "aa", 0x100);
	compare(&pair, 5, 6);
	assert_string_equal(spelled(&pair), "app-new cpu app-new+0x100 5 6");
	assert_string_equal(pair.diff.renamed[BEFORE], "app-old");
}

static void a_new_wrapper_is_not_taken_for_the_program(void **state)
{
	PAIR(pair);
	struct scene *a = pair.scenes[BEFORE], *b = pair.scenes[AFTER];
	uint32_t sh = scene_command(b, "sh"), app = scene_process(b, sh, "app", 3);

	scene_samples(a, scene_command(a, "app"), 0, 5, "main");
	scene_exec(b, app, 3, "app");
	scene_samples(b, sh, 0, 3, "main");
	scene_samples(b, app, 3, 8, "main");
	scene_wait(b, sh, 3, 8, .by = app, .exiting = true);
	compare(&pair, 5, 8);
	assert_string_equal(spelled(&pair), "sh cpu main 0 3, app cpu main 5 5");
}

static void tree_holds_both_paths_and_cuts_the_middle_of_deep_stacks(void **state)
{
	PAIR(pair);
	CLEANUP(call_tree_free) struct call_tree tree = EMPTY_CALL_TREE;
	const char *deep = "leaf";

	for (int i = 0; i < 3 * CALL_DEPTH_MAX; i++)
		deep = scene_text(pair.scenes[0], "again;%s", deep);
	for (int side = BEFORE; side < SIDES; side++)
		scene_samples(pair.scenes[side], scene_command(pair.scenes[side], "app"), 0,
			      5 + side, deep);
	compare(&pair, 5, 6);
	assert_ok(diff_call_tree(&pair.diff, &tree));
	assert_int_equal(tree.calls.count, 1 + CALL_DEPTH_MAX + 1);
	assert_string_equal(call_at(&tree, 1)->name, "app");
	assert_string_equal(call_at(&tree, 2 + CALL_DEPTH_MAX / 2)->name, "[more frames]");

	const struct call_node *leaf = call_at(&tree, (uint32_t)tree.calls.count);

	assert_string_equal(leaf->name, "leaf");
	assert_int_equal(leaf->ns[BEFORE], MS(5));
	assert_int_equal(leaf->ns[AFTER], MS(6));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(causes_match_whatever_their_lines_and_callers),
		cmocka_unit_test(one_function_in_two_programs_is_two_causes),
		cmocka_unit_test(run_queue_is_one_cause_wherever_it_struck),
		cmocka_unit_test(addresses_are_compared_only_within_one_build),
		cmocka_unit_test(commands_with_different_names_are_one_program),
		cmocka_unit_test(a_new_wrapper_is_not_taken_for_the_program),
		cmocka_unit_test(tree_holds_both_paths_and_cuts_the_middle_of_deep_stacks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
