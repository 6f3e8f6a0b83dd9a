#include "export/html/layer.h"

#include "unit.h"

static const char *const kinds[] = { "running", "blocked" };

static void add(struct layer *layer, uint32_t lane, size_t kind, uint64_t from_ns, uint64_t to_ns)
{
	assert_ok(layer_add(layer, (struct piece){ .kind = kinds[kind],
						   .lane = lane,
						   .from_ns = from_ns,
						   .to_ns = to_ns }));
}

static void slices_that_fit_stay_exact(void **state)
{
	CLEANUP(layer_free) struct layer layer = EMPTY_LAYER(100, 1000000);

	for (uint64_t i = 0; i < 100; i++)
		add(&layer, 1, 0, i, i + 1);
	assert_int_equal(layer.pieces.count, 100);
	assert_int_equal(layer_piece(&layer, 99)->from_ns, 99);
	assert_int_equal(layer_piece(&layer, 99)->count, 1);
}

static void merging_keeps_each_lanes_time_and_a_long_slices_ends(void **state)
{
	enum {
		SLICES = 200000,
		LANES = 3,
		LONG_NS = 50000000
	};
	CLEANUP(layer_free) struct layer layer = EMPTY_LAYER(500, LONG_NS + 1000ULL * SLICES);
	uint64_t seed = 4, at_ns = 0, long_from_ns = 0, left_ns[LANES][2] = { 0 }, count = 0;
	bool has_long = false;

	for (int i = 0; i < SLICES; i++) {
		uint64_t ns = i == SLICES / 2 ? LONG_NS : 1 + next_random(&seed) % 1000;
		uint32_t lane = next_random(&seed) % LANES;

		long_from_ns = ns == LONG_NS ? at_ns : long_from_ns;
		add(&layer, lane, i % 2, at_ns, at_ns + ns);
		left_ns[lane][i % 2] += ns;
		at_ns += ns;
	}
	assert_in_range(layer.pieces.count, 200, 500);
	for (size_t i = 0; i < layer.pieces.count; i++) {
		const struct piece *piece = layer_piece(&layer, i);

		left_ns[piece->lane][piece->kind == kinds[1]] -= piece->ns;
		count += piece->count;
		if (piece->count > 1)
			assert_in_range(piece->to_ns - piece->from_ns, piece->ns,
					2ULL << layer.grain_log2);
		has_long |=
			piece->from_ns == long_from_ns && piece->to_ns == long_from_ns + LONG_NS;
	}
	assert_true(has_long);
	assert_int_equal(count, SLICES);
	assert_memory_equal(left_ns, (uint64_t[LANES * 2]){ 0 }, sizeof(left_ns));
}

static void what_cannot_be_merged_is_counted(void **state)
{
	CLEANUP(layer_free) struct layer layer = EMPTY_LAYER(10, UINT64_MAX);

	for (uint32_t lane = 0; lane < 25; lane++)
		add(&layer, lane, 0, 0, 5);
	add(&layer, 0, 0, 5, 9);
	assert_int_equal(layer.pieces.count, 10);
	assert_int_equal(layer.dropped, 15);
	assert_int_equal(layer_piece(&layer, 0)->ns, 9);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(slices_that_fit_stay_exact),
		cmocka_unit_test(merging_keeps_each_lanes_time_and_a_long_slices_ends),
		cmocka_unit_test(what_cannot_be_merged_is_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
