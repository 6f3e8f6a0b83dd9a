#include "base/units.h"

#include "unit.h"

static void durations_take_units(void **state)
{
	static const struct {
		const char *text;
		uint64_t ns;
	} cases[] = {
		{ "250ms", 250000000 },
		{ "1.5s", 1500000000 },
		{ "2m", 120000000000 },
		{ "3", 3000000000 },
		{ ".1us", 100 },
		{ "7 ns", 7 },
		{ "0", 0 },
		{ "1h", 3600000000000 },
	};
	uint64_t ns;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_ok(parse_duration(cases[i].text, &ns));
		assert_int_equal(ns, cases[i].ns);
	}
}

static void other_texts_are_not_durations(void **state)
{
	static const char *const texts[] = { "",      "ms", "-1s",	"1e3", "0x10",
					     "1.2.3", ".",  "5 apples", "nan", "inf" };
	uint64_t ns;

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		assert_fails_with(parse_duration(texts[i], &ns), "is not a duration");
	assert_fails_with(parse_duration("99999999999d", &ns), "too long");
}

static void numbers_keep_to_their_range(void **state)
{
	static const char *const texts[] = {
		"", "0", "11", "-1", "+2", "2x", "18446744073709551618"
	};
	uint64_t value;

	assert_ok(parse_number("10", 1, 10, &value));
	assert_int_equal(value, 10);
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		assert_fails_with(parse_number(texts[i], 1, 10, &value), "from 1 to 10");
}

static void quantities_print_with_three_digits(void **state)
{
	assert_string_equal(format_duration(999).text, "999 ns");
	assert_string_equal(format_duration(1500).text, "1.50 us");
	assert_string_equal(format_duration(9999).text, "10.0 us");
	assert_string_equal(format_duration(412000000).text, "412 ms");
	assert_string_equal(format_duration(999999999).text, "1.00 s");
	assert_string_equal(format_duration(605 * NS_PER_S).text, "10m 05s");
	assert_string_equal(format_duration(3660 * NS_PER_S).text, "1h 01m");
	assert_string_equal(format_count(0).text, "0");
	assert_string_equal(format_count(1204).text, "1,204");
	assert_string_equal(format_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
	assert_string_equal(format_size(1023).text, "1023 B");
	assert_string_equal(format_size(3 << 19).text, "1.50 MiB");
}

static void a_share_is_all_or_none_only_when_it_is(void **state)
{
	assert_string_equal(format_share(0, 0).text, "0%");
	assert_string_equal(format_share(1, 1000000).text, "<0.1%");
	assert_string_equal(format_share(3, 1000).text, "0.3%");
	assert_string_equal(format_share(97, 100).text, "97%");
	assert_string_equal(format_share(999999, 1000000).text, "99.9%");
	assert_string_equal(format_share(5, 5).text, "100%");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(durations_take_units),
		cmocka_unit_test(other_texts_are_not_durations),
		cmocka_unit_test(numbers_keep_to_their_range),
		cmocka_unit_test(quantities_print_with_three_digits),
		cmocka_unit_test(a_share_is_all_or_none_only_when_it_is),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
