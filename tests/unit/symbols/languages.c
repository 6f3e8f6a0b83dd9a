/* What is decoded for Python, JIT compilers and Go, all of it untrusted. */
#include "symbols/cpython.h"
#include "symbols/go_table.h"
#include "symbols/perf_map.h"
#include "unit.h"

#define BYTES(literal) bytes_of(literal, sizeof(literal) - 1)

static void add(struct perf_map *map, const char *line)
{
	AUTO_FREE char *copy = strdup(line);

	assert_true(copy && perf_map_add(map, copy));
}

static struct source_place place_at(const struct perf_map *map, uint64_t address)
{
	uint32_t number = perf_map_find(map, address);

	return number ? perf_map_place(map, number) : (struct source_place){ "" };
}

static void the_latest_entry_names_exactly_what_it_covers(void **state)
{
	CLEANUP(perf_map_free) struct perf_map map = { 0 };

	add(&map, "\xef\xbb\xbf"
		  "ff0 2010 old");
	add(&map, "0x0000000000001ff8 0x10 int A.b(int, long)\r");
	assert_string_equal(place_at(&map, 0xfef).function, "");
	assert_string_equal(place_at(&map, 0xff0).function, "old");
	assert_string_equal(place_at(&map, 0x2007).function, "int A.b(int, long)");
	assert_string_equal(place_at(&map, 0x2008).function, "old");
	assert_string_equal(place_at(&map, 0x3000).function, "");
}

static void malformed_lines_are_skipped(void **state)
{
	static const char *const lines[] = { "",
					     "10",
					     "10 10",
					     "10 10 ",
					     "10 0 empty",
					     "-1 10 x",
					     "10 10x y",
					     "10 ffffffffffff huge",
					     "ffffffffffffffff 10 wraps" };
	CLEANUP(perf_map_free) struct perf_map map = { 0 };

	for (size_t i = 0; i < COUNT_OF(lines); i++)
		add(&map, lines[i]);
	assert_int_equal(map.entries.count, 0);
}

static void v8_s_names_are_split(void **state)
{
	CLEANUP(perf_map_free) struct perf_map map = { 0 };

	add(&map, "10 1 JS:*get size /my files/a.js:12:3");
	add(&map, "20 1 LazyCompile:~ node:internal/fs:7");
	assert_string_equal(place_at(&map, 0x10).function, "get size");
	assert_string_equal(place_at(&map, 0x10).file, "/my files/a.js");
	assert_int_equal(place_at(&map, 0x10).line, 12);
	assert_string_equal(place_at(&map, 0x20).function, "(anonymous)");
	assert_string_equal(place_at(&map, 0x20).file, "node:internal/fs");
	assert_int_equal(place_at(&map, 0x20).line, 7);
}

static void check_lines(uint16_t minor, struct bytes table, const uint32_t expected[6])
{
	for (int32_t i = 0; i < 6; i++)
		assert_int_equal(cpython_line(&(struct cpython_layout){ minor }, table, 100, i - 1),
				 expected[i]);
}

static void python_s_lines_go_back_and_have_holes(void **state)
{
	const uint32_t expected[] = { 100, 101, 101, 0, 61, 0 };

	check_lines(10, BYTES("\x04\x01\x02\x80\x02\xd8"), expected);
	check_lines(11, BYTES("\xd9\x04\x08\xf8\xe8\x51\x01"), expected);
}

static void python_s_strings_become_utf_8(void **state)
{
	char out[32];

	cpython_text(BYTES("a\xf6"), 1, out);
	assert_string_equal(out, "aö");
	cpython_text(BYTES("\x08\x8a\xff\xdc"), 2, out);
	assert_string_equal(out, "計\xff");
	cpython_text(BYTES("\x0d\xf4\x01\x00"), 4, out);
	assert_string_equal(out, "🐍");
	cpython_text(BYTES("abc"), 3, out);
	assert_string_equal(out, "");
}

/* The sanitizers judge. Small numbers make offsets that land inside the table. */
static void a_random_go_table_is_read_within_its_bounds(void **state)
{
	enum {
		WORDS = 64
	};
	const struct elf_file file = { .fd = -1 };
	size_t named = 0;

	for (uint64_t seed = 0; seed < 2000; seed++) {
		AUTO_FREE uint32_t *words = calloc(1, WORDS * sizeof(*words) + 1);
		struct go_table table = { &file,
					  (uint8_t *)words,
					  WORDS * sizeof(*words),
					  seed & 1,
					  .function_count = 8,
					  .text = 1,
					  .function_data = 1 };
		struct address_names names = { 0 };

		assert_non_null(words);
		for (size_t i = 0; words && i < WORDS; i++)
			words[i] = (uint32_t)hash_mix(seed, i << 32) >> (i % 7 == 6 ? 0 : 24);
		go_table_names(&table, seed % 256, &names);
		go_table_frame(&table, seed % 256);
		assert_in_range(names.count, 0, 1);
		named += names.count;
	}
	assert_true(named > 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_latest_entry_names_exactly_what_it_covers),
		cmocka_unit_test(malformed_lines_are_skipped),
		cmocka_unit_test(v8_s_names_are_split),
		cmocka_unit_test(python_s_lines_go_back_and_have_holes),
		cmocka_unit_test(python_s_strings_become_utf_8),
		cmocka_unit_test(a_random_go_table_is_read_within_its_bounds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
