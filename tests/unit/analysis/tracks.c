#include "analysis/runs.h"
#include "analysis/views.h"
#include "scene.h"

/* What a view streamed, in words and milliseconds. */
struct log {
	const struct model *model;
	char text[1024];
};

#define LOG(log, ...)                                                                          \
	snprintf((log)->text + strlen((log)->text), sizeof((log)->text) - strlen((log)->text), \
		 __VA_ARGS__)

static double ms(const struct log *log, uint64_t time_ns)
{
	return (double)(time_ns - log->model->start_ns) / 1e6;
}

static struct error *on_slice(void *context, const struct slice *slice)
{
	struct log *log = context;

	LOG(log, "%u %s%s%s %g-%g; ", slice->thread, slice->kind, slice->name ? ":" : "",
	    slice->name ? slice->name : "", ms(log, slice->from_ns), ms(log, slice->to_ns));
	return NULL;
}

static struct error *on_arrow(void *context, const struct arrow *arrow)
{
	struct log *log = context;

	LOG(log, "%u>%u %s %g; ", arrow->from_thread, arrow->to_thread, arrow->kind,
	    ms(log, arrow->time_ns));
	return NULL;
}

static struct error *on_run(void *context, const struct run *run)
{
	struct log *log = context;

	LOG(log, "%u on %u %g-%g then %c; ", run->thread, run->cpu, ms(log, run->from_ns),
	    ms(log, run->to_ns), "?eRSDITX"[run->after]);
	return NULL;
}

static void assert_tracks(const struct model *model, const char *view, uint32_t tid,
			  const char *wanted)
{
	struct log log = { model };

	assert_null(view_find(view)->tracks(
		model, &(struct view_options){ .filter.tid = tid },
		&(struct track_sink){ .slice = on_slice, .arrow = on_arrow, .context = &log }));
	assert_string_equal(log.text, wanted);
}

static const struct model *relay(struct scene *s)
{
	uint32_t app = scene_command(s, "app"), worker = scene_thread(s, app, "worker", 1);

	scene_wait(s, app, 2, 10, .by = worker, .queued = 3, .cpu = 1, .stack = "main;" IN_MUTEX);
	scene_wait(s, worker, 4, 6, .source = WAKE_TIMER, .stack = "work;" IN_SLEEP);
	scene_wait(s, worker, 11, NEVER, .stack = "work;" IN_PIPE);
	scene_exit(s, app, 19, 20, true);
	return scene_model(s, 20);
}

static void states_cover_a_life_with_an_arrow_for_each_wakeup(void **state)
{
	AUTO(scene) *s = scene_new();
	const struct model *model = relay(s);

	assert_tracks(model, "states", 101,
		      "1 running 0-2; 1 blocked:mutex 2-10; 2>1 task 10; 1 runnable 10-13; "
		      "1 running 13-20; ");
	assert_tracks(model, "states", 102,
		      "2 running 1-4; 2 blocked:sleep 4-6; 0>2 timer 6; 2 running 6-11; "
		      "2 blocked:pipe 11-20; ");
}

static void path_runs_backward_with_an_arrow_at_each_handoff(void **state)
{
	AUTO(scene) *s = scene_new();

	assert_tracks(relay(s), "path", 0,
		      "1 cpu 13-20; 1 runqueue 10-13; 2>1 wake 10; 2 cpu 6-10; 2 timer:sleep 4-6; "
		      "2 cpu 2-4; 1>2 wait 2; 1 cpu 0-2; ");
}

static void path_tells_a_birth_from_an_exec(void **state)
{
	AUTO(scene) *s = scene_new();
	uint32_t shell = scene_command(s, "sh"), child = scene_process(s, shell, "sh", 1);

	scene_exec(s, child, 3, "cc a.c");
	scene_wait(s, shell, 2, 8, .by = child, .exiting = true);
	scene_exit(s, child, 7, 9, true);
	scene_exit(s, shell, 9, 10, true);
	assert_tracks(scene_model(s, 10), "path", 0,
		      "1 cpu 8-10; 3>1 wake 8; 3 cpu 3-8; 2>3 exec 3; 2 cpu 1-3; 1>2 create 1; "
		      "1 cpu 0-1; ");
}

static void runs_are_merged_by_their_starts(void **state)
{
	AUTO(scene) *s = scene_new();
	struct log log = { relay(s) };

	assert_null(runs_in_order(log.model, &(struct filter){ 0 },
				  (struct run_handler){ on_run, &log }));
	assert_string_equal(log.text, "1 on 1 0-2 then S; 2 on 0 1-4 then S; 2 on 0 6-11 then S; "
				      "1 on 1 13-20 then X; ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(states_cover_a_life_with_an_arrow_for_each_wakeup),
		cmocka_unit_test(path_runs_backward_with_an_arrow_at_each_handoff),
		cmocka_unit_test(path_tells_a_birth_from_an_exec),
		cmocka_unit_test(runs_are_merged_by_their_starts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
