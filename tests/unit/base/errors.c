#include "unit.h"

#include <errno.h>

static void context_goes_first_and_the_code_and_hint_survive(void **state)
{
	errno = ENOENT;

	struct error *err = error_from_errno("cannot open %s", "a");

	err = error_wrap(error_hint(err, "try %d", 2), "step %d", 1);
	assert_string_equal(err->message, "step 1: cannot open a: No such file or directory");
	assert_string_equal(err->hint, "try 2");
	assert_int_equal(err->code, ENOENT);
	error_free(err);
}

static void a_plain_error_has_no_code_or_hint(void **state)
{
	struct error *err = error_new("%s", "plain");

	assert_string_equal(err->message, "plain");
	assert_null(err->hint);
	assert_int_equal(err->code, 0);
	error_free(err);
}

static void out_of_memory_can_be_wrapped_and_freed(void **state)
{
	error_free(error_hint(error_wrap(error_no_memory(), "context"), "hint"));
	assert_string_equal(error_no_memory()->message, "out of memory");
	assert_int_equal(error_no_memory()->code, ENOMEM);
}

static void the_first_failure_is_kept(void **state)
{
	assert_fails_with(error_first(error_new("one"), error_new("two")), "one");
	assert_fails_with(error_first(NULL, error_new("two")), "two");
	assert_false(failed(error_first(NULL, NULL)));
	assert_true(failed(error_new("freed")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(context_goes_first_and_the_code_and_hint_survive),
		cmocka_unit_test(a_plain_error_has_no_code_or_hint),
		cmocka_unit_test(out_of_memory_can_be_wrapped_and_freed),
		cmocka_unit_test(the_first_failure_is_kept),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
