/* The page's data and its size. What a browser makes of them is tested in tests/e2e. */
#include "export/html.h"

#include "analysis/histogram.h"
#include "scene.h"

/* The caller frees it. */
static char *page_of(const struct model *model, const struct view *const *list)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	assert_ok(html_write_report(&(struct export_request){ model }, list, out));
	fclose(out);
	return text;
}

#define assert_holds(page, words) assert_non_null(strstr(page, words))

static size_t occurrences(const char *text, const char *words)
{
	size_t count = 0;

	for (; (text = strstr(text, words)); text++)
		count++;
	return count;
}

static void no_name_can_end_an_element(void **state)
{
	AUTO(scene) *s = scene_new();

	scene_command(s, "</script></pre><!--\"\\\n\377&lt;");

	AUTO_FREE char *page = page_of(scene_model(s, 5), views);

	assert_int_equal(occurrences(page, "</script"), 2);
	assert_int_equal(occurrences(page, "</pre"), 1);
	assert_null(strstr(page, "<!--"));
	assert_null(strchr(page, '\377'));
	assert_holds(page, "\"\\u003c/script>\\u003c/pre>\\u003c!--\\\"\\\\\\\\x0a\\\\xff&lt;\"");
	assert_holds(page, "&lt;/script>&lt;/pre>&lt;!--\"\\\\x0a\\xff&amp;lt; ");
}

static void long_run_is_split_between_its_causes(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	scene_samples(s, app, 0, 3, "main;small");
	scene_samples(s, app, 3, 10, "main;large");

	AUTO_FREE char *page = page_of(scene_model(s, 10), views);
	const char *pieces = strstr(strstr(page, "\"path\":{"), "\"pieces\"");
	char first[32], second[32];

	/* NOLINTNEXTLINE(cert-err34-c): nothing is converted */
	assert_int_equal(sscanf(pieces,
				"\"pieces\":[[1,2,%*d,0,%*d,%31[0-9,]],[1,1,%*d,0,%*d,%31[0-9,]]]",
				first, second),
			 2);
	assert_string_equal(first, "0,3000000");
	assert_string_equal(second, "3000000,7000000");
}

static struct error *lacking_table(const struct model *model, const struct view_options *options,
				   struct table **out)
{
	return error_new("no widgets were recorded");
}

static struct error *starved_table(const struct model *model, const struct view_options *options,
				   struct table **out)
{
	return error_no_memory();
}

static struct error *gadget_table(const struct model *model, const struct view_options *options,
				  struct table **out)
{
	static const struct column columns[] = { { "ns", "time" }, { "histogram", NULL } };

	TRY(TABLE_NEW(columns, out));
	for (int i = 0; i < 5000; i++) {
		AUTO(table) *counts = NULL;

		TRY(histogram_table(&(struct histogram){ { 0, 2 } }, &counts));
		TRY(TABLE_ADD(*out, CELL(NS, 3), TABLE_CELL(&counts)));
	}
	return NULL;
}

static struct error *gadget_tracks(const struct model *model, const struct view_options *options,
				   const struct track_sink *sink)
{
	TRY(emit_track(sink, (struct track){ "gadgets", 1 }));
	TRY(emit_slice(sink, (struct slice){ 1, "gadget", .from_ns = MS(1), .to_ns = MS(9) }));
	TRY(emit_track(sink, (struct track){ "level", .is_counter = true }));
	return emit_value(sink, (struct counter_value){ 0, 7 });
}

static void new_view_appears_and_one_that_fails_is_named(void **state)
{
	static const struct view lacking = { "widgets", "", .table = lacking_table };
	static const struct view gadgets = { "gadgets", "", .table = gadget_table,
					     .tracks = gadget_tracks };
	AUTO(scene) *s = scene_new();

	scene_command(s, "app");

	AUTO_FREE char *page =
		page_of(scene_model(s, 5), (const struct view *[]){ &lacking, &gadgets, NULL });

	assert_holds(page, "\"tables\":[],\"missing\":\"no widgets were recorded\"");
	assert_holds(page, "\"total_ns\":15000,\"histogram\":[0,10000,0,");
	assert_holds(page, "\"count\":5000,");
	assert_int_equal(occurrences(page, "[\"histogram\",[0,2,0,"), 1000);
	assert_holds(page, "\"name\":\"app\",\"track\":\"gadgets\"");
	assert_holds(page, ",1000000,4000000]");
	assert_holds(page, "{\"name\":\"level\",\"means\":[7,7,");
}

static void lack_of_memory_fails_and_writes_nothing(void **state)
{
	static const struct view starved = { "starved", "", .table = starved_table };
	AUTO(scene) *s = scene_new();
	AUTO_FCLOSE FILE *out = tmpfile();

	scene_command(s, "app");
	assert_fails_with(html_write_report(&(struct export_request){ scene_model(s, 5) },
					    (const struct view *[]){ &starved, NULL }, out),
			  "out of memory");
	assert_int_equal(ftell(out), 0);
}

/* Each thread has a deep stack of its own, with names that grow sixfold when they are escaped. */
static void page_of_5000_threads_over_a_day_stays_under_10_mb(void **state)
{
	enum {
		THREADS = 5000,
		WAITS = 60,
		LIFE_MS = 17000
	};
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	char long_name[301] = "";
	uint64_t seed = 1;

	memset(long_name, '<', sizeof(long_name) - 1);
	for (int i = 0; i < THREADS; i++) {
		double born = 1 + (double)i * LIFE_MS;
		double died = born + (i % 10 ? LIFE_MS / 2.0 : LIFE_MS - 2);
		uint32_t worker = scene_thread(s, app, scene_text(s, "worker %d", i), born);
		const char *stack = scene_text(s, "%d%s;" IN_SLEEP, i, long_name);

		for (int depth = 0; depth < 8; depth++)
			stack = scene_text(s, "f%d_%d;%s", i, depth, stack);
		for (int j = 0; j < (i % 10 ? 1 : WAITS); j++)
			scene_wait(s, worker, born + 170 * j + 1,
				   born + 170 * j + 100 + (double)(next_random(&seed) % 50),
				   .source = WAKE_TIMER, .queued = 7, .stack = stack);
		scene_exit(s, worker, died, died + 1, false);
		scene_wait(s, app, born, died, .by = worker, .exiting = true);
	}

	AUTO_FREE char *page = page_of(scene_model(s, 2 + (double)THREADS * LIFE_MS), views);

	assert_in_range(strlen(page), 4000000, 10000000);
	assert_holds(page, "\"threads_left_out\":4601");
	assert_null(strstr(page, "\"short_texts\":0"));
	assert_null(strstr(page, "\"grain_ns\":1,"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_name_can_end_an_element),
		cmocka_unit_test(long_run_is_split_between_its_causes),
		cmocka_unit_test(new_view_appears_and_one_that_fails_is_named),
		cmocka_unit_test(lack_of_memory_fails_and_writes_nothing),
		cmocka_unit_test(page_of_5000_threads_over_a_day_stays_under_10_mb),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
