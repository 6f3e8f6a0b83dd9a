#include "analysis/views.h"
#include "base/text.h"
#include "model/perf_stat/import.h"
#include "scene.h"

/* An interval of 100 ms, of which the event had a counter for `covered` ms. */
static void add_count(struct scene *s, const char *name, double from, uint64_t count,
		      double covered)
{
	scene_add(s, EVENT(perf_count, MS(from + 100), .target = wire_text_of("web"),
			   .event = wire_text_of(name),
			   .status = covered > 0 ? COUNTER_OK : COUNTER_NOT_COUNTED, .count = count,
			   .covered_ns = MS(covered), .wanted_ns = MS(100), .start_ns = MS(from),
			   .duration_ns = MS(100)));
}

static struct scene *counting_scene(void)
{
	struct scene *s = scene_new();

	scene_add(s, EVENT(property, 0, wire_text_of("source"), wire_text_of("counters")));
	return s;
}

static struct table *section(const struct model *model, const char *key)
{
	const struct view_section *found = view_find("counters")->sections;
	struct table *table;

	while (!text_equal(found->key, key))
		found++;
	assert_ok(found->table(model, &(struct view_options){ 0 }, &table));
	return table;
}

static void a_total_makes_up_for_an_interval_that_was_not_counted(void **state)
{
	AUTO(scene) *s = counting_scene();

	add_count(s, "cycles", 0, 0, 0);
	add_count(s, "cycles", 100, 100, 50);
	add_count(s, "cycles", 200, 300, 25);

	AUTO(table) *totals = section(scene_model(s, 300), "totals");
	const struct cell *row = table_row(totals, 0);

	assert_int_equal(table_rows(totals), 1);
	assert_int_equal(row[2].number, 600);
	assert_string_equal(row[4].text, "ok");
	assert_true(row[5].real == 0.25);
	assert_int_equal(row[7].number, MS(300));
}

static void a_ratio_needs_both_inputs_from_the_same_cores_and_levels(void **state)
{
	AUTO(scene) *s = counting_scene();

	add_count(s, "cpu_core/instructions/", 0, 300, 100);
	add_count(s, "cpu_core/cycles/", 0, 200, 100);
	add_count(s, "cpu_atom/instructions/", 0, 50, 100);
	add_count(s, "cpu_atom/cycles/", 0, 0, 0);
	add_count(s, "branch_misses:u", 0, 5, 100);
	add_count(s, "branches:u", 0, 20, 100);
	add_count(s, "cache_misses:u", 0, 5, 100);
	add_count(s, "cache_references", 0, 20, 100);

	AUTO(table) *ratios = section(scene_model(s, 100), "ratios");

	assert_int_equal(table_rows(ratios), 2);
	assert_string_equal(table_row(ratios, 0)[3].text, "cpu_core/ipc/");
	assert_true(table_row(ratios, 0)[4].real == 1.5);
	assert_string_equal(table_row(ratios, 1)[3].text, "branch_miss_rate:u");
	assert_true(table_row(ratios, 1)[4].real == 0.25);
}

static struct error *spell_track(void *out, const struct track *track)
{
	assert_true(track->is_counter);
	fprintf(out, "[%s]", track->name);
	return NULL;
}

static struct error *spell_value(void *out, const struct counter_value *value)
{
	fprintf(out, " %g:%g", (double)value->time_ns / 1e6, value->value);
	return NULL;
}

static void each_counted_event_is_a_track_of_its_rate(void **state)
{
	AUTO(scene) *s = counting_scene();
	char text[256] = "";
	AUTO_FCLOSE FILE *out = fmemopen(text, sizeof(text), "w");

	for (int i = 0; i < 2; i++) {
		add_count(s, "faults", i * 100, 7 + i, 100);
		add_count(s, "cycles", i * 100, 0, 0);
		add_count(s, "cs", i * 100, i, 100);
	}
	assert_ok(view_find("counters")
			  ->tracks(scene_model(s, 200), &(struct view_options){ 0 },
				   &(struct track_sink){ .track = spell_track,
							 .value = spell_value,
							 .context = out }));
	fflush(out);
	assert_string_equal(text, "[faults/s (web)] 0:70 100:80[cs/s (web)] 0:0 100:10");
}

static void a_damaged_file_of_perf_is_read_or_refused(void **state)
{
	static const char *const files[] = {
		"1.000000001,a,b-12,7,04,msec,cpu/a=1,b=2/u,web,0,10%,70,100,00,0,CPUs\n",
		" Performance counter stats for 'a':\nS0-D0 2 1.234,50 msec cs # (5,00%)\n 1,5 seconds time elapsed\n",
		"{\"interval\" : 0.100000000, \"thread\" : \"a-1\", \"counter-value\" : \"1,00\", \"event\" : \"cs\"}",
	};
	static const char bytes[] = ",.;: \"/-#[(<01a%\n\r\x1b\xff";
	uint64_t seed = 6, refused = 0;

	for (size_t i = 0; i < 1500; i++) {
		CLEANUP(readings_free) struct readings readings = { 0 };
		CLEANUP(readings_free) struct readings totals = { 0 };
		AUTO_FREE char *text = strdup(files[i % COUNT_OF(files)]);
		size_t size = strlen(text);

		text[next_random(&seed) % size] = bytes[next_random(&seed) % (sizeof(bytes) - 1)];

		AUTO_FCLOSE FILE *file =
			fmemopen(text, i % 2 ? size : 1 + next_random(&seed) % size, "r");

		if (failed(perf_stat_read(file, &readings, &totals))) {
			refused++;
			continue;
		}
		assert_true(readings.list.count);
		array_for_each(reading, &readings.list)
			assert_true(*reading->event && reading->value >= 0 &&
				    reading->coverage <= 1);
	}
	assert_in_range(refused, 100, 1400);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_total_makes_up_for_an_interval_that_was_not_counted),
		cmocka_unit_test(a_ratio_needs_both_inputs_from_the_same_cores_and_levels),
		cmocka_unit_test(each_counted_event_is_a_track_of_its_rate),
		cmocka_unit_test(a_damaged_file_of_perf_is_read_or_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
