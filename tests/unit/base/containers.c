/* Each container beside a plain array that does the same job. */
#include "base/array.h"
#include "base/intern.h"
#include "base/set.h"
#include "unit.h"

enum {
	KEYS = 500
};

/* Spread over all 64 bits, with 0 among them. */
static uint64_t key_of(size_t index)
{
	return index * 0x0123456789abcdefULL;
}

static void a_map_agrees_with_an_array(void **state)
{
	for (size_t keys = 3; keys <= KEYS; keys *= 3) {
		CLEANUP(map_free) struct map map = { 0 };
		uint64_t model[KEYS] = { 0 }, seed = keys, sum = 0;
		size_t count = 0;

		for (int step = 0; step < 20000; step++) {
			size_t index = next_random(&seed) % keys, other = next_random(&seed) % keys;
			uint64_t value = next_random(&seed) % 2 ? next_random(&seed) : 0;

			if (value)
				assert_true(map_put(&map, key_of(index), value));
			else
				map_remove(&map, key_of(index));
			count = count + !!value - !!model[index];
			sum += value - model[index];
			model[index] = value;
			assert_int_equal(map.count, count);
			assert_int_equal(map_get(&map, key_of(other)), model[other]);
		}
		map_for_each(slot, &map)
			sum -= slot->value;
		assert_int_equal(sum, 0);
	}
}

struct tally {
	uint64_t key;
	uint64_t count;
};

static int by_falling_key(const void *a, const void *b)
{
	return COMPARE(((const struct tally *)b)->key, ((const struct tally *)a)->key);
}

static void a_set_agrees_with_an_array(void **state)
{
	CLEANUP(set_free) struct set set = SET_KEYED(struct tally, count);
	uint64_t counts[KEYS] = { 0 }, seed = 1;
	uint32_t numbers[KEYS] = { 0 }, last = 0;

	for (int step = 0; step < 20000; step++) {
		uint64_t key = next_random(&seed) % KEYS;

		assert_int_equal(set_find(&set, &key), numbers[key]);
		numbers[key] = numbers[key] ?: ++last;
		assert_int_equal(set_add(&set, &key), numbers[key]);
		assert_int_equal(((struct tally *)set_item(&set, numbers[key]))->count++,
				 counts[key]++);
	}
	assert_int_equal(set.count, KEYS);

	set_sort(&set, by_falling_key);
	for (uint64_t key = 0; key < KEYS; key++) {
		assert_int_equal(set_find(&set, &key), KEYS - key);
		assert_int_equal(((struct tally *)set_item(&set, KEYS - key))->count, counts[key]);
	}

	set_free(&set);
	assert_int_equal(set_find(&set, &seed), 0);
	assert_int_equal(set_add(&set, &seed), 1);
}

static void equal_texts_share_one_pointer(void **state)
{
	CLEANUP(strings_free) struct strings pool = { 0 };
	const char *model[KEYS] = { 0 };
	uint64_t seed = 1;

	for (int step = 0; step < 5000; step++) {
		int index = (int)(next_random(&seed) % KEYS);
		char text[32];

		snprintf(text, sizeof(text), "%0*d", index % 20, index);
		model[index] = model[index] ?: strings_add(&pool, text);
		assert_string_equal(model[index], text);
		assert_ptr_equal(strings_format(&pool, "%s", text), model[index]);
	}
	assert_ptr_equal(strings_add_sized(&pool, "ab\0cd", 5), strings_add_sized(&pool, "abc", 2));
	assert_string_equal(strings_add_sized(&pool, "x", 0), "");
}

static void an_empty_text_needs_no_bytes(void **state)
{
	CLEANUP(strings_free) struct strings pool = { 0 };

	/* This is how a field that a recording lacks reads. */
	assert_ptr_equal(strings_add_sized(&pool, NULL, 0), strings_add(&pool, ""));
}

static void an_array_grows_sorts_and_is_searched(void **state)
{
	AUTO_ARRAY ARRAY(struct tally) array = { 0 };
	uint64_t sum = 0;

	assert_int_equal(array_lower_bound(&array, key, 5), 0);
	for (uint64_t i = 0; i < 100; i++)
		assert_true(array_push(&array, (struct tally){ i / 2 * 2, i }));
	for (uint64_t key = 0; key <= 100; key++)
		assert_int_equal(array_lower_bound(&array, key, key), key + key % 2);
	array_sort(&array, by_falling_key);
	assert_int_equal(array_last(&array)->key, 0);
	array_for_each(item, &array)
		sum += item->count;
	assert_int_equal(sum, 4950);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_map_agrees_with_an_array),
		cmocka_unit_test(a_set_agrees_with_an_array),
		cmocka_unit_test(equal_texts_share_one_pointer),
		cmocka_unit_test(an_empty_text_needs_no_bytes),
		cmocka_unit_test(an_array_grows_sorts_and_is_searched),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
