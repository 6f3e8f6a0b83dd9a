/* Seeded random recordings, taken through every view and format. */
#include "analysis/overview.h"
#include "analysis/trail.h"
#include "export/formats.h"
#include "export/html.h"
#include "export/json.h"
#include "export/text_story.h"
#include "export/text_table.h"

enum {
	THREADS = 6,
	HANG_SECONDS = 25
};

static const char *const stacks[] = {
	NULL,	 "main;a",   "main;b:3", "[cut];?", IN_MUTEX,
	IN_PIPE, IN_BARRIER, IN_FUTEX,	 IN_SLEEP,  IN_SOCKET,
};

static uint32_t below(uint64_t *random, uint64_t limit)
{
	return (uint32_t)((next_random(random) >> 16) % limit);
}

static void write_views(const struct model *model, const struct screen *screen)
{
	for (const struct view *const *view = views; *view; view++) {
		struct export_request request = { model, *view };
		AUTO(table) *table = NULL;

		if ((*view)->table && !failed((*view)->table(model, &request.options, &table))) {
			assert_ok(text_write_table(screen, model, table, 5));
			if (table_rows(table))
				json_write_record(screen->out, model, table);
		}
		if ((*view)->profile)
			error_free(formats[0]->write(&request, screen->out));
	}
	error_free(html_write_report(&(struct export_request){ model }, views, screen->out));
}

/* There is no file, so those that hold events fail at their last tables. */
static void write_formats(const struct model *model, FILE *out)
{
	struct export_request request = { model, view_find("path"), .path = "/dev/null" };

	for (const struct format *const *format = formats; *format; format++)
		error_free((*format)->write(&request, out));
}

/* Returns the unknown time. */
static uint64_t check_sums(const struct explanation *why, const struct screen *screen)
{
	CLEANUP(story_free) struct story story = { 0 };
	uint64_t total_ns = 0;

	for (size_t i = 0; i < why->causes.count; i++) {
		assert_in_range(cause_at(why, i)->ns, 1,
				i ? cause_at(why, i - 1)->ns : why->wall_ns);
		total_ns += cause_at(why, i)->ns;
	}
	assert_int_equal(total_ns, why->wall_ns);
	assert_ok(story_tell(why, &story));
	array_for_each(row, &story.rows)
		total_ns -= row->ns;
	assert_int_equal(total_ns, story.unlisted_ns);
	assert_ok(text_write_story(screen, &story));
	return story.unknown_ns;
}

/* One thing happens in each millisecond, and only a running thread creates or wakes another. */
static void add_schedule(struct scene *s, uint64_t *random, int end)
{
	int blocked_at[THREADS + 1] = { 0 };
	uint32_t count = scene_command(s, "app");

	for (int now = 1; now < end; now++) {
		uint32_t thread = 1 + below(random, count), other = 1 + below(random, count);
		struct scene_wait wait = { .stack = stacks[below(random, COUNT_OF(stacks))],
					   .queued = below(random, 2) / 4.0 };

		if (now >= end - THREADS)
			thread = MIN(count, (uint32_t)(end - now));
		if (blocked_at[thread]) {
			wait.by = blocked_at[other] ? 0 : other;
			wait.source = wait.by ? WAKE_TASK : WAKE_TIMER + below(random, 3);
			wait.exiting = wait.by && !below(random, 4);
			scene_wait_with(s, thread, blocked_at[thread], now, wait);
			blocked_at[thread] = 0;
		} else if (count < THREADS && !below(random, 4)) {
			count = scene_process(s, thread, "child", now);
		} else if (now < end - THREADS && below(random, 2)) {
			blocked_at[thread] = now;
		} else {
			scene_samples(s, thread, now, now + 1, wait.stack);
		}
	}
}

static void causes_of_a_valid_schedule_add_up_with_nothing_unknown(void **state)
{
	AUTO_FCLOSE FILE *nowhere = fopen("/dev/null", "we");
	uint64_t random = 1;

	for (int round = 0; round < 300; round++) {
		AUTO(scene) *s = scene_new();
		CLEANUP(explanation_free) struct explanation why = { 0 };
		struct subject_options part = { .from_ns =
							MS(below(&random, 2) * below(&random, 90)),
						.to_ns = MS(100 + below(&random, 101)) };

		add_schedule(s, &random, 200);
		assert_ok(explain(scene_model(s, 200), &part, &why));
		assert_int_equal(why.wall_ns, part.to_ns - part.from_ns);
		assert_int_equal(check_sums(&why, &(struct screen){ nowhere, 80 }), 0);
	}
}

/* Mostly small numbers, so that events refer to each other. */
static struct event garbage(uint64_t *random, uint64_t time_ns)
{
	static const char *const texts[] = { "", "a", "jbd2/x", "\033\377;", "pipe_read" };
	static const uint64_t large[] = { UINT64_MAX, INT64_MAX, UINT32_MAX,
					  1ULL << 32, MS(3),	 CALL(61) };
	struct event event = { .type = below(random, EVENT_TYPES), .time_ns = time_ns };

	if (below(random, 2))
		event.type = below(random, 4) ? EVENT_context_switch : EVENT_thread;
	for (size_t i = 0; i < wire_schema[event.type].field_count; i++) {
		const struct field_schema *field = &wire_schema[event.type].fields[i];
		struct wire_text text = wire_text_of(texts[below(random, COUNT_OF(texts))]);
		uint64_t number = below(random, 16) ? below(random, 1 + below(random, 8)) :
						      large[below(random, COUNT_OF(large))];

		if (field->kind == FIELD_TEXT)
			memcpy((char *)&event + field->offset, &text, sizeof(text));
		else
			memcpy((char *)&event + field->offset, &number, sizeof(number));
	}
	return event;
}

static void garbage_events_neither_crash_nor_hang(void **state)
{
	AUTO_FCLOSE FILE *nowhere = fopen("/dev/null", "we");
	struct screen screen = { nowhere, 80 };
	int explained = 0;

	alarm(HANG_SECONDS);
	for (uint64_t seed = 1; seed <= 3000; seed++) {
		AUTO(model) *model = NULL;
		AUTO(table) *threads = NULL;
		CLEANUP(explanation_free) struct explanation why = { 0 };
		uint64_t random = seed * 0x9e3779b97f4a7c15, time_ns = 0;

		assert_ok(model_new(&model));
		for (uint32_t count = below(&random, 120); count--;) {
			time_ns += MS(below(&random, 3));

			struct event event = garbage(
				&random, below(&random, 500) ? time_ns : next_random(&random));

			error_free(model_add(model, &event));
		}
		assert_ok(model_finish(model));
		assert_ok(threads_table(model, &threads));
		write_views(model, &screen);
		if (seed % 40 == 0)
			write_formats(model, nowhere);
		if (failed(explain(model, &(struct subject_options){ 0 }, &why)))
			continue;
		check_sums(&why, &screen);
		explained++;
	}
	alarm(0);
	assert_true(explained > 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(causes_of_a_valid_schedule_add_up_with_nothing_unknown),
		cmocka_unit_test(garbage_events_neither_crash_nor_hang),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
