/* The paths of spans, how slow ones are chosen and compared, and what `verify` finds. */
#include "analysis/contrast.h"
#include "analysis/span_checks.h"
#include "analysis/spans_view.h"
#include "trail.h"

enum {
	REQUEST = 1,
	JOB,
	NOTE,
	FRAME
};

static struct scene *span_scene(void)
{
	static const char *const names[] = { "", "request", "job", "note", "frame" };
	struct scene *s = scene_new();

	scene_add(s, EVENT(span_source, 0, .id = 1));
	for (uint64_t id = REQUEST; id <= FRAME; id++)
		scene_add(s, EVENT(label, 0, id, wire_text_of("app"), wire_text_of(names[id])));
	return s;
}

/* Sequence numbers follow the time, unless a test states one. */
#define MARK(s, type, on, at, ...)                                                            \
	scene_add(s, EVENT(type, MS(at), .source = 1, .thread = (on), .sequence = MS(at) + 1, \
			   __VA_ARGS__))

static struct wire_text because(struct scene *s, uint64_t id)
{
	return (struct wire_text){ memcpy(scene_text(s, "12345678"), &id, sizeof(id)), sizeof(id) };
}

static void add_span(struct scene *s, uint32_t thread, double from, double to, uint64_t label,
		     uint64_t id)
{
	MARK(s, span_begin, thread, from, .label = label, .id = id, .request = id);
	MARK(s, span_end, thread, to, .id = id);
}

#define assert_request_path(s, expected)                                                         \
	assert_string_equal(                                                                     \
		trail_of(s, scene_model(s, 100), (struct subject_options){ .span = "request" }), \
		expected)

#define EXPLAIN_SPANS(variable, model, ...)                            \
	CLEANUP(explanation_free) struct explanation variable = { 0 }; \
	assert_ok(explain(model, &(struct subject_options){ __VA_ARGS__ }, &(variable)))

static void span_is_followed_only_between_its_ends(void **state)
{
	AUTO(scene) *s = span_scene();
	uint32_t app = scene_attached(s, 0, "app"), holder = scene_attached(s, app, "holder");

	add_span(s, app, 10, 50, REQUEST, 1);
	scene_wait(s, app, 20, 40, .by = holder, .stack = IN_MUTEX);
	assert_request_path(s, "app cpu 10-20, holder cpu 20-40, app cpu 40-50");
}

static void stated_cause_crosses_a_queue_with_no_wake_up(void **state)
{
	AUTO(scene) *s = span_scene();
	uint32_t front = scene_attached(s, 0, "front"), back = scene_attached(s, front, "back");

	MARK(s, span_begin, front, 10, .label = REQUEST, .id = 1, .detached = true);
	scene_wait(s, front, 11, 29, .source = WAKE_BLOCK);
	MARK(s, instant, front, 30, .label = NOTE, .id = 2);
	MARK(s, span_begin, back, 45, .label = JOB, .id = 3, .causes = because(s, 2));
	MARK(s, span_end, back, 49, .id = 3);
	MARK(s, span_end, back, 50, .id = 1);
	EXPLAIN_SPANS(why, scene_model(s, 100), .span = "app:request");
	assert_int_equal(why.causes.count, 4);
	assert_string_equal(cause_text(s, &why, 0), "front disk 18");
	assert_string_equal(cause_text(s, &why, 1), "front other > back cpu 15");
	assert_string_equal(cause_text(s, &why, 2), "back cpu 5");
	assert_string_equal(cause_text(s, &why, 3), "front cpu 2");
}

static void polling_leads_to_the_stated_cause(void **state)
{
	AUTO(scene) *s = span_scene();
	uint32_t app = scene_attached(s, 0, "app"), helper = scene_attached(s, app, "helper");

	add_span(s, app, 10, 52, REQUEST, 1);
	for (int at = 20; at < 50; at += 10)
		scene_wait(s, app, at, at + 9.99, .source = WAKE_TIMER, .stack = IN_SLEEP);
	add_span(s, helper, 15, 44, JOB, 2);
	MARK(s, instant, app, 50, .label = NOTE, .id = 3, .parent = 1, .causes = because(s, 2));
	assert_request_path(
		s, "app cpu 10-20, helper cpu 20-44, app timer 44-49.99, app cpu 49.99-52");
}

static void spinning_leads_to_the_stated_cause(void **state)
{
	AUTO(scene) *s = span_scene();
	uint32_t app = scene_attached(s, 0, "app"), helper = scene_attached(s, app, "helper");

	add_span(s, app, 10, 52, REQUEST, 1);
	add_span(s, helper, 15, 44, JOB, 2);
	MARK(s, instant, app, 44.01, .label = NOTE, .id = 3, .parent = 1, .causes = because(s, 2));
	assert_request_path(s, "app cpu 10-15, helper cpu 15-44, app cpu 44-52");
}

static void cause_that_was_ready_early_is_off_the_path(void **state)
{
	AUTO(scene) *s = span_scene();
	uint32_t app = scene_attached(s, 0, "app"), helper = scene_attached(s, app, "helper");

	add_span(s, app, 10, 52, REQUEST, 1);
	add_span(s, helper, 15, 30, JOB, 2);
	MARK(s, instant, app, 50, .label = NOTE, .id = 3, .parent = 1, .causes = because(s, 2));
	assert_request_path(s, "app cpu 10-52");
}

static void causes_of_the_jobs_ahead_are_not_followed(void **state)
{
	AUTO(scene) *s = span_scene();
	uint32_t front = scene_attached(s, 0, "front"), back = scene_attached(s, front, "back"),
		 other = scene_attached(s, front, "other");

	MARK(s, span_begin, front, 10, .label = REQUEST, .id = 1, .detached = true);
	MARK(s, instant, other, 20, .label = NOTE, .id = 2);
	MARK(s, instant, back, 30, .label = NOTE, .id = 3, .causes = because(s, 2));
	MARK(s, instant, back, 40, .label = NOTE, .id = 4, .causes = because(s, 1));
	MARK(s, span_end, back, 50, .id = 1);
	assert_request_path(s, "back cpu 10-50");
}

static void span_returns_to_the_thread_that_began_it(void **state)
{
	AUTO(scene) *s = span_scene();
	uint32_t front = scene_attached(s, 0, "front"), back = scene_attached(s, front, "back");

	MARK(s, span_begin, front, 10, .label = REQUEST, .id = 1, .detached = true);
	scene_wait(s, back, 38, 40, .by = front, .stack = IN_FUTEX);
	MARK(s, span_end, back, 50, .id = 1);
	assert_request_path(s, "front cpu 10-40, back cpu 40-50");
}

static void without_kernel_events_time_is_unknown(void **state)
{
	AUTO(scene) *s = span_scene();

	scene_add(s, EVENT(start, 0, .target = TARGET_LIBRARY));

	uint32_t front = scene_attached(s, 0, "front"), back = scene_attached(s, front, "back");

	MARK(s, span_begin, front, 10, .label = REQUEST, .id = 1, .detached = true);
	MARK(s, instant, front, 30, .label = NOTE, .id = 2);
	MARK(s, instant, back, 45, .label = NOTE, .id = 3, .causes = because(s, 2));
	MARK(s, span_end, back, 50, .id = 1);
	assert_path(s, 100, "front unknown 10-30, back unknown 30-50");
}

/* Of 200 requests of 1 ms, numbers 50 and 150 wait 4 and 6 ms more for a lock. */
static struct model *server_model(struct scene *s)
{
	uint32_t app = scene_attached(s, 0, "app"), holder = scene_attached(s, app, "holder");

	for (int id = 1; id <= 200; id++) {
		double at = id * 10, stall = id == 50 ? 4 : 6 * (id == 150);

		add_span(s, app, at, at + 1 + stall, REQUEST, (uint64_t)id);
		if (!stall)
			continue;
		scene_wait(s, app, at + 0.5, at + 0.5 + stall, .by = holder, .stack = IN_MUTEX);
		scene_wait(s, holder, at + 0.5, at + 0.5 + stall - 1e-6, .source = WAKE_BLOCK,
			   .stack = "main;flush");
	}
	return scene_model(s, 2100);
}

static void slowest_percent_is_set_beside_the_median(void **state)
{
	AUTO(scene) *s = span_scene();
	CLEANUP(contrast_free) struct contrast contrast = { 0 };

	EXPLAIN_SPANS(why, server_model(s), .span = "request");
	assert_int_equal(why.wall_ns, MS(12));
	assert_ok(contrast_spans(&why, &(struct subject_options){ .span = "request" }, &contrast));
	assert_int_equal(contrast.mean_ns[SIDE_SLOW], MS(6));
	assert_int_equal(contrast.mean_ns[SIDE_TYPICAL], MS(1));

	const struct difference *first = set_item(&contrast.differences, 1);

	assert_string_equal(first->function, "flush");
	assert_int_equal(first->kind, CAUSE_DISK);
	assert_int_equal(first->lock, WAIT_MUTEX);
	assert_int_equal(excess_ns(first->ns), MS(5) - 1);
}

static void options_choose_the_spans(void **state)
{
	AUTO(scene) *s = span_scene();
	const struct model *model = server_model(s);
	struct explanation none;

	EXPLAIN_SPANS(three, model, .slowest = 3);
	assert_int_equal(three.wall_ns, MS(13));
	EXPLAIN_SPANS(all, model, .slowest = 999);
	assert_int_equal(all.wall_ns, MS(210));
	EXPLAIN_SPANS(one, model, .request = 50);
	assert_int_equal(one.wall_ns, MS(5));
	EXPLAIN_SPANS(early, model, .span = "request", .to_ns = MS(1000));
	assert_int_equal(early.wall_ns, MS(5));
	assert_fails_with(explain(model, &(struct subject_options){ .request = 201 }, &none),
			  "no finished span of request 201");
}

static void percentiles_go_by_nearest_rank(void **state)
{
	AUTO(scene) *s = span_scene();
	AUTO(table) *rows = NULL;
	uint32_t app = scene_attached(s, 0, "app");

	for (int i = 1; i <= 200; i++)
		add_span(s, app, i * 300, i * 300 + (i * 7 % 200 + 1), REQUEST, (uint64_t)i);
	for (int i = 0; i < 3; i++)
		MARK(s, epoch, app, 16 * i, .label = FRAME);
	assert_ok(view_find("spans")->table(scene_model(s, 70000), &(struct view_options){ 0 },
					    &rows));

	const struct cell *spans = table_row(rows, 0), *frames = table_row(rows, 1);
	const uint64_t expected[] = { 200, MS(100), MS(180), MS(198), MS(200) };

	for (size_t i = 0; i < COUNT_OF(expected); i++)
		assert_int_equal(spans[3 + i].number, expected[i]);
	assert_int_equal(frames[3].number, 2);
	assert_int_equal(frames[4].number, MS(16));
}

struct drawing {
	struct scene *scene;
	const char *text;
};

static struct error *draw_track(void *context, const struct track *track)
{
	struct drawing *drawing = context;

	drawing->text = scene_text(drawing->scene, "%s[%s]", drawing->text, track->name);
	return NULL;
}

static struct error *draw_slice(void *context, const struct slice *slice)
{
	struct drawing *drawing = context;

	drawing->text = scene_text(drawing->scene, "%s %s %.0f-%.0f ", drawing->text, slice->name,
				   (double)slice->from_ns / 1e6, (double)slice->to_ns / 1e6);
	return NULL;
}

static struct error *draw_value(void *context, const struct counter_value *value)
{
	struct drawing *drawing = context;

	drawing->text = scene_text(drawing->scene, "%s %g", drawing->text, value->value);
	return NULL;
}

static void overlapping_spans_get_tracks_of_their_own(void **state)
{
	AUTO(scene) *s = span_scene();
	uint32_t app = scene_attached(s, 0, "app");
	struct drawing drawing = { s, "" };

	add_span(s, app, 10, 50, REQUEST, 1);
	add_span(s, app, 20, 30, JOB, 2);
	add_span(s, app, 60, 70, REQUEST, 3);
	MARK(s, instant, app, 80, .label = NOTE);
	MARK(s, counter, app, 81, .label = JOB, .value = -2);
	MARK(s, counter, app, 82, .label = JOB, .value = 5);
	assert_ok(span_tracks(
		scene_model(s, 100), &(struct view_options){ 0 },
		&(struct track_sink){ draw_track, draw_slice, draw_value, .context = &drawing }));
	assert_string_equal(drawing.text, "[spans] request 10-50  request 60-70 [spans] job 20-30 "
					  "[instants] note 80-80 [job] -2 5");
}

/* The names of the checks that fail. */
static const char *faults_of(struct scene *s)
{
	static const struct column columns[] = { { "check" }, { "ok" }, { "detail" } };
	AUTO(table) *checks = NULL;
	const char *names = "";
	bool passed = true;

	assert_ok(TABLE_NEW(columns, &checks));
	assert_ok(check_spans(scene_model(s, 100), checks, &passed));
	for (size_t row = 0; row < table_rows(checks); row++)
		if (!table_row(checks, row)[1].number)
			names = scene_text(s, "%s%s ", names, table_row(checks, row)[0].text);
	assert_int_equal(passed, !*names);
	return names;
}

static void verify_finds_each_fault(void **state)
{
	AUTO(scene) *s = span_scene();
	uint32_t app = scene_attached(s, 0, "app");

	MARK(s, instant, app, 10, .label = NOTE, .id = 1, .causes = because(s, 2));
	MARK(s, span_begin, app, 20, .label = JOB, .id = 2);
	scene_add(s,
		  EVENT(instant, MS(30), .source = 1, .thread = app, .sequence = 1, .label = NOTE));
	scene_exit(s, app, 90, 91, true);
	assert_string_equal(faults_of(s), "sequence causes spans ");
}

static void verify_excuses_the_edges_of_an_attached_recording(void **state)
{
	AUTO(scene) *s = span_scene();
	uint32_t app = scene_attached(s, 0, "app");

	MARK(s, span_end, app, 10, .id = 1);
	MARK(s, span_begin, app, 20, .label = JOB, .id = 3, .causes = because(s, 2));
	assert_string_equal(faults_of(s), "");
}

static void causes_of_any_tangle_add_up_to_the_spans(void **state)
{
	for (uint64_t seed = 1; seed <= 200; seed++) {
		AUTO(scene) *s = span_scene();
		uint64_t random = seed * 0x9e3779b97f4a7c15, sum_ns = 0;

		for (uint32_t thread = 1; thread <= 3; thread++) {
			scene_attached(s, thread > 1, "app");
			for (int at = 1; at < 90; at += 10)
				scene_wait(s, thread, at + thread,
					   at + 4 + (int)(next_random(&random) % 5),
					   .by = seed % 2 ? thread % 3 + 1 : 0,
					   .source = seed % 2 ? WAKE_TASK : WAKE_TIMER);
		}
		MARK(s, span_begin, 1, 1, .label = REQUEST, .id = 99, .detached = seed % 3);
		MARK(s, span_end, seed % 3 + 1, 99, .id = 99);
		for (uint64_t id = 1; id <= 60; id++) {
			int at = (int)(next_random(&random) % 20) * 5;
			uint32_t thread = (uint32_t)(next_random(&random) % 3) + 1;

			MARK(s, instant, thread, at, .label = NOTE, .id = id,
			     .causes = because(s, next_random(&random) % 60 + 1));
		}
		EXPLAIN_SPANS(why, scene_model(s, 100), .span = "request");
		for (size_t i = 0; i < why.causes.count; i++)
			sum_ns += cause_at(&why, i)->ns;
		assert_int_equal(sum_ns, MS(98));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(span_is_followed_only_between_its_ends),
		cmocka_unit_test(stated_cause_crosses_a_queue_with_no_wake_up),
		cmocka_unit_test(polling_leads_to_the_stated_cause),
		cmocka_unit_test(spinning_leads_to_the_stated_cause),
		cmocka_unit_test(cause_that_was_ready_early_is_off_the_path),
		cmocka_unit_test(causes_of_the_jobs_ahead_are_not_followed),
		cmocka_unit_test(span_returns_to_the_thread_that_began_it),
		cmocka_unit_test(without_kernel_events_time_is_unknown),
		cmocka_unit_test(slowest_percent_is_set_beside_the_median),
		cmocka_unit_test(options_choose_the_spans),
		cmocka_unit_test(percentiles_go_by_nearest_rank),
		cmocka_unit_test(overlapping_spans_get_tracks_of_their_own),
		cmocka_unit_test(verify_finds_each_fault),
		cmocka_unit_test(verify_excuses_the_edges_of_an_attached_recording),
		cmocka_unit_test(causes_of_any_tangle_add_up_to_the_spans),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
