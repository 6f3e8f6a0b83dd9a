#include "base/bytes.h"
#include "base/file.h"
#include "unit.h"

#include <errno.h>
#include <sys/mman.h>

static void reads_are_short_only_at_the_end(void **state)
{
	AUTO_CLOSE int fd = memfd_create("file", MFD_CLOEXEC);
	char text[8];

	assert_true(write_all(fd, "0123456789", 10));
	assert_int_equal(read_at(fd, text, sizeof(text), 7), 3);
	assert_memory_equal(text, "789", 3);
	assert_int_equal(read_small_file(text, sizeof(text), "/proc/self/fd/%d", fd), 7);
	assert_string_equal(text, "0123456");
}

static void a_missing_file_gives_an_empty_text_and_errno(void **state)
{
	char text[8] = "stale";

	assert_int_equal(read_small_file(text, sizeof(text), "/proc/self/missing"), -1);
	assert_int_equal(errno, ENOENT);
	assert_string_equal(text, "");
}

static void reading_past_the_end_gives_zero_and_is_remembered(void **state)
{
	struct bytes in = bytes_of("\x01\x02\xac\x02\x07", 5);

	assert_int_equal(bytes_number(&in, 2), 0x0201);
	assert_int_equal(bytes_varint(&in), 300);
	assert_false(in.overrun);
	assert_int_equal(bytes_number(&in, 2), 0);
	assert_true(in.overrun);
	assert_int_equal(bytes_left(&in), 0);
}

static void a_varint_has_at_most_ten_bytes(void **state)
{
	struct bytes longest = bytes_of("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", 10);
	struct bytes too_long = bytes_of("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01", 11);

	assert_int_equal(bytes_varint(&longest), UINT64_MAX);
	assert_false(longest.overrun);
	assert_int_equal(bytes_varint(&too_long), 0);
	assert_true(too_long.overrun);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_are_short_only_at_the_end),
		cmocka_unit_test(a_missing_file_gives_an_empty_text_and_errno),
		cmocka_unit_test(reading_past_the_end_gives_zero_and_is_remembered),
		cmocka_unit_test(a_varint_has_at_most_ten_bytes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
