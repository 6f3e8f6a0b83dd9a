#include "base/text.h"

#include "unit.h"

/* The caller frees the result. */
static char *printed(const char *text, size_t most)
{
	char *result = NULL;
	size_t size;
	FILE *out = open_memstream(&result, &size);
	size_t columns = text_print_cut(out, text, most);

	fclose(out);
	assert_int_equal(columns, text_width(result));
	assert_true(columns <= most);
	return result;
}

static void assert_prints(const char *text, size_t most, const char *wanted)
{
	AUTO_FREE char *result = printed(text, most);

	assert_string_equal(result, wanted);
}

static void controls_and_invalid_bytes_are_spelled_out(void **state)
{
	assert_prints("naïve 🙂", SIZE_MAX, "naïve 🙂");
	assert_prints("\x1b[2J\n\x7f", SIZE_MAX, "\\x1b[2J\\x0a\\x7f");
	assert_prints("\xc2\x9b", SIZE_MAX, "\\u009b");
	assert_prints((const char[]){ '\xe2', '\x80', '\xae', 0 }, SIZE_MAX, "\\u202e");
	assert_prints("\xc0\x9b", SIZE_MAX, "\\xc0\\x9b");	    /* an overlong escape */
	assert_prints("\xed\xa0\x80", SIZE_MAX, "\\xed\\xa0\\x80"); /* a surrogate */
	assert_prints("\xe2\x82", SIZE_MAX, "\\xe2\\x82");
}

static void a_cut_falls_between_characters(void **state)
{
	assert_prints("abcd", 4, "abcd");
	assert_prints("abcde", 4, "abc…");
	assert_prints("éééé", 3, "éé…");
	assert_prints("a\x1bz", 4, "a…");
	assert_prints("abc", 0, "");
}

static void no_bytes_print_a_control(void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < 5000; round++) {
		char text[9] = { 0 };
		uint64_t bytes = next_random(&seed);

		memcpy(text, &bytes, sizeof(bytes));

		AUTO_FREE char *result = printed(text, next_random(&seed) % 40);

		for (const char *at = result; *at;) {
			uint32_t character = text_next(&at);

			assert_true(character < TEXT_INVALID && !text_is_control(character));
		}
	}
}

static void distance_counts_edits_and_ignores_case(void **state)
{
	assert_int_equal(text_distance("kitten", "sitting"), 3);
	assert_int_equal(text_distance("Why", "why"), 0);
	assert_int_equal(text_distance("", "info"), 4);
	assert_int_equal(text_distance("info", ""), 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(controls_and_invalid_bytes_are_spelled_out),
		cmocka_unit_test(a_cut_falls_between_characters),
		cmocka_unit_test(no_bytes_print_a_control),
		cmocka_unit_test(distance_counts_edits_and_ignores_case),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
