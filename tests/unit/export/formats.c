/* Exact output, and names that hold any bytes. */
#include "export/formats.h"

#include "analysis/trail.h"
#include "export/json.h"
#include "export/text_story.h"

struct page {
	FILE *out;
	char *text;
	size_t size;
};

static void page_free(struct page *page)
{
	fclose(page->out);
	free(page->text);
}

static const char *written(struct page *page)
{
	fflush(page->out);
	return page->text;
}

#define PAGE(variable)                                   \
	CLEANUP(page_free) struct page variable = { 0 }; \
	(variable).out = open_memstream(&(variable).text, &(variable).size)

static void check_json_text(const char *text, const char *expected)
{
	PAGE(page);
	json_write_text(page.out, text);
	assert_string_equal(written(&page), expected);
}

static void json_text_is_valid_whatever_the_bytes(void **state)
{
	check_json_text(NULL, "null");
	check_json_text("a\"b\\c", "\"a\\\"b\\\\c\"");
	check_json_text("\n\033\177\302\233", "\"\\u000a\\u001b\\u007f\\u009b\"");
	check_json_text("é😀", "\"é😀\"");
	check_json_text("\377a\303", "\"\\ufffda\\ufffd\"");
	check_json_text("\355\240\200", "\"\\ufffd\\ufffd\\ufffd\"");
}

static void json_has_null_for_what_is_unknown(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	static const struct column columns[] = {
		{ "thread" }, { "stack" }, { "share" }, { "rows" }
	};
	AUTO(table) *table = NULL;
	AUTO(table) *rows = NULL;

	scene_samples(s, app, 0, 1, "main:7;kernel!?");
	scene_add(s, EVENT(thread, 0, .id = 9, .name = wire_text_of("hidden")));

	const struct model *model = scene_model(s, 1);
	uint32_t stack = model_stack(model, model_thread(model, app)->samples.items[0].raw_stack);

	PAGE(page);
	assert_ok(TABLE_NEW(columns, &table));
	assert_ok(TABLE_NEW(columns, &rows));
	assert_ok(TABLE_ADD(table, CELL(THREAD, 2), CELL(STACK, stack), share_cell(0, 0),
			    TABLE_CELL(&rows)));
	json_write_record(page.out, model, table);
	assert_string_equal(
		written(&page),
		"{\"thread\":{\"pid\":null,\"tid\":null,\"name\":\"hidden\",\"command\":null},"
		"\"stack\":[{\"function\":null,\"module\":\"kernel\",\"file\":null,\"line\":null},"
		"{\"function\":\"main\",\"module\":\"app\",\"file\":\"app.c\",\"line\":7}],"
		"\"share\":null,\"rows\":[]}\n");
}

static void check_folded(const struct model *model, const char *view, const char *expected)
{
	const struct format *const *format = formats;

	while (strcmp((*format)->name, "folded") != 0)
		format++;
	PAGE(page);
	assert_ok((*format)->write(&(struct export_request){ model, view_find(view) }, page.out));
	assert_string_equal(written(&page), expected);
}

static void folded_stacks_merge_lines_and_label_waits(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t decoy = scene_thread(s, app, "decoy", 1);

	scene_samples(s, app, 0, 2, "main;work:1");
	scene_samples(s, app, 2, 4, "main;work:2");
	scene_samples(s, decoy, 1, 10, "spin");
	scene_wait(s, app, 4, 10, .source = WAKE_TIMER, .stack = "main;nap");

	const struct model *model = scene_model(s, 10);

	check_folded(model, "path", "app;main;nap;[timer] 6000000\napp;main;work 4000000\n");
	check_folded(model, "cpu", "decoy;spin 9000000\napp;main;work 4000000\n");
	check_folded(model, "waits", "app;main;nap 6000000\n");
}

static void folded_names_cannot_break_a_line_or_a_frame(void **state)
{
	AUTO(scene) *s = scene_new();

	scene_command(s, "a;b\033\377");
	check_folded(scene_model(s, 5), "path", "a:b\\x1b\\xff 5000000\n");
}

static const char *story_text(struct scene *s, double end, size_t width)
{
	EXPLAIN(why, scene_model(s, end));
	CLEANUP(story_free) struct story story = { 0 };

	PAGE(page);
	assert_ok(story_tell(&why, &story));
	assert_ok(text_write_story(&(struct screen){ page.out, width }, &story));
	return scene_text(s, "%s", written(&page));
}

#define assert_says(text, words)                                      \
	do {                                                          \
		if (!strstr(text, words))                             \
			fail_msg("wanted '%s' in:\n%s", words, text); \
	} while (0)

static void story_shows_the_chain_and_the_causes(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");
	uint32_t holder = scene_thread(s, app, "refresher", 0),
		 child = scene_process(s, holder, "checksum", 0);

	scene_wait(s, app, 0, 400, .by = holder, .queued = 6,
		   .stack = "main;handle_request:31;" IN_MUTEX);
	scene_wait(s, holder, 0, 400, .by = child, .stack = "refresh_cache:23;" IN_PIPE);
	scene_samples(s, child, 0, 400, "main;slow_checksum:9");
	scene_exit(s, holder, 401, 402, false);
	scene_exit(s, app, 406, 406, true);

	const char *text = story_text(s, 410, 100);

	assert_says(text,
		    "app took 406 ms. One chain accounts for 99%:\n\n"
		    "  app waited for a mutex                  handle_request        app.c:31\n"
		    "  └ refresher (tid 102) waited on a pipe  refresh_cache         app.c:23\n"
		    "    └ checksum (pid 103) ran 400 ms       slow_checksum ← main  app.c:9\n\n");
	assert_says(text, "on CPU     checksum  slow_checksum ← main\n");
	assert_says(text, "none lost. 100% of stacks are complete. Nothing is unexplained.\n");
}

static void story_owns_up_to_losses_and_unknown_time(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t app = scene_command(s, "app");

	scene_wait(s, app, 75, NEVER, .stack = "main;" IN_MUTEX);
	scene_add(s, EVENT(loss, MS(1), .count = 1200));

	const char *text = story_text(s, 100, 200);

	assert_says(text, "app had not finished after 100 ms.");
	assert_says(text, "main, still waiting at the end");
	assert_says(text, "1,200 lost.");
	assert_says(text, "25% is unexplained.");
}

static void story_is_safe_and_fits_whatever_the_names(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t thread = scene_command(s, "\033[2J\a\377");
	uint32_t rival = scene_outsider(s, "\r\033]0;title");

	scene_wait(s, thread, 1, 90, .by = rival, .stack = scene_text(s, "\033[31m%0300d", 1));

	const char *text = story_text(s, 100, 60);
	size_t columns = 0;

	assert_says(text, "\\x1b[2J\\x07\\xff");
	assert_null(strpbrk(text, "\033\a\r\377"));
	for (; *text; text++) {
		columns = *text == '\n' ? 0 : columns + ((*text & 0xc0) != 0x80);
		assert_in_range(columns, 0, 60);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(json_text_is_valid_whatever_the_bytes),
		cmocka_unit_test(json_has_null_for_what_is_unknown),
		cmocka_unit_test(folded_stacks_merge_lines_and_label_waits),
		cmocka_unit_test(folded_names_cannot_break_a_line_or_a_frame),
		cmocka_unit_test(story_shows_the_chain_and_the_causes),
		cmocka_unit_test(story_owns_up_to_losses_and_unknown_time),
		cmocka_unit_test(story_is_safe_and_fits_whatever_the_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
