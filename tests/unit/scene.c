#include "scene.h"

#include "base/text.h"

enum {
	FIRST_TID = 100
};

struct cue {
	struct event event;
	size_t order;
};

struct known_stack {
	const char *frames;
	uint32_t id;
};

struct scene {
	ARRAY(struct cue) cues;
	ARRAY(char *) texts;
	ARRAY(uint32_t) pids;
	ARRAY(struct known_stack) stacks;
	uint32_t definitions;
	struct model *model;
};

static void need(bool allocated)
{
	if (!allocated)
		abort();
}

char *scene_text(struct scene *scene, const char *format, ...)
{
	char *text;
	va_list arguments;

	va_start(arguments, format);
	need(vasprintf(&text, format, arguments) >= 0);
	va_end(arguments);
	need(array_push(&scene->texts, text));
	return text;
}

void scene_add(struct scene *scene, struct event event)
{
	struct cue cue = { event, scene->cues.count };

	need(array_push(&scene->cues, cue));
}

struct scene *scene_new(void)
{
	struct scene *scene = calloc(1, sizeof(*scene));

	need(scene);
	scene_add(scene,
		  EVENT(start, 0, .target = TARGET_PROCESSES,
			.description = wire_text_of("the scene"), .sample_period_ns = MS(1)));
	return scene;
}

void scene_free(struct scene *scene)
{
	if (scene->model)
		model_free(scene->model);
	array_for_each(text, &scene->texts)
		free(*text);
	array_free(&scene->texts);
	array_free(&scene->cues);
	array_free(&scene->pids);
	array_free(&scene->stacks);
	free(scene);
}

static uint32_t add_life(struct scene *scene, enum thread_origin origin, uint32_t creator,
			 uint32_t sibling, const char *name, double at)
{
	uint32_t id = (uint32_t)scene->pids.count + 1;
	uint32_t pid = sibling ? scene->pids.items[sibling - 1] : FIRST_TID + id;

	need(array_push(&scene->pids, pid));
	scene_add(scene, EVENT(thread, MS(at), .id = id, .pid = pid, .tid = FIRST_TID + id,
			       .name = wire_text_of(name), .origin = origin, .creator = creator,
			       .state = STATE_RUNNING));
	return id;
}

uint32_t scene_command(struct scene *scene, const char *name)
{
	uint32_t id = add_life(scene, ORIGIN_COMMAND, 0, 0, name, 0);
	struct event_start *start = &scene->cues.items[0].event.start;

	start->target = TARGET_COMMAND;
	start->command_pid = FIRST_TID + id;
	start->description = wire_text_of(name);
	scene_exec(scene, id, 0, name);
	return id;
}

uint32_t scene_thread(struct scene *scene, uint32_t creator, const char *name, double at)
{
	return add_life(scene, ORIGIN_CREATED, creator, creator, name, at);
}

uint32_t scene_process(struct scene *scene, uint32_t creator, const char *name, double at)
{
	return add_life(scene, ORIGIN_CREATED, creator, 0, name, at);
}

uint32_t scene_attached(struct scene *scene, uint32_t sibling, const char *name)
{
	return add_life(scene, ORIGIN_ATTACHED, 0, sibling, name, 0);
}

uint32_t scene_outsider(struct scene *scene, const char *name)
{
	return add_life(scene, ORIGIN_OUTSIDE, 0, 0, name, 0);
}

static uint32_t add_name(struct scene *scene, const char *text)
{
	if (!text)
		return 0;
	scene_add(scene, EVENT(name, 0, .id = ++scene->definitions, .text = wire_text_of(text)));
	return scene->definitions;
}

/* Ends `text` at `mark`, and returns what followed it, or NULL. */
static char *split_at(char *text, char *mark)
{
	if (!mark || mark == text)
		return NULL;
	*mark = '\0';
	return mark + 1;
}

static uint32_t add_frame(struct scene *scene, char *text)
{
	char *callee = split_at(text, strchr(text, '>')), *colon = strrchr(text, ':');
	char *line = colon && colon[1] >= '0' && colon[1] <= '9' ? split_at(text, colon) : NULL;
	char *after_module = split_at(text, strchr(text, '!'));
	const char *module = after_module ? text : "app", *function = after_module ?: text;
	uint32_t id = ++scene->definitions;

	scene_add(scene, EVENT(module, 0, .id = id, .path = wire_text_of(module),
			       .kind = text_equal(module, "kernel") ? MODULE_KERNEL : MODULE_FILE));
	scene_add(scene, EVENT(frame, 0, .id = id, .module = id, .address = 0x1234,
			       .function_start = 0x1200));

	struct event symbol = EVENT(symbol, 0, .frame = id);

	symbol.symbol.function = add_name(scene, text_equal(function, "?") ? NULL : function);
	symbol.symbol.file = add_name(scene, line ? scene_text(scene, "%s.c", module) : NULL);
	symbol.symbol.line = line ? strtoul(line, NULL, 10) : 0;
	symbol.symbol.callee = add_name(scene, callee);
	scene_add(scene, symbol);
	return id;
}

uint32_t scene_stack(struct scene *scene, const char *frames)
{
	struct known_stack stack = { 0 };

	if (!frames)
		return 0;
	array_for_each(known, &scene->stacks)
		if (text_equal(known->frames, frames))
			return known->id;
	stack.frames = scene_text(scene, "%s", frames);
	for (char *rest = scene_text(scene, "%s", frames), *text; (text = strsep(&rest, ";"));) {
		uint32_t frame = text_equal(text, "[cut]") ? 0 : add_frame(scene, text);

		scene_add(scene, EVENT(stack, 0, .id = ++scene->definitions, .caller = stack.id,
				       .frame = frame));
		stack.id = scene->definitions;
	}
	need(array_push(&scene->stacks, stack));
	return stack.id;
}

static void leave(struct scene *scene, uint32_t thread, double at, const struct scene_wait *wait)
{
	uint32_t stack = scene_stack(scene, wait->stack);

	scene_add(scene, EVENT(context_switch, MS(at), .cpu = wait->cpu, .prev = thread,
			       .state = wait->state ?: STATE_SLEEPING, .site = wait->site ?: stack,
			       .syscall = wait->syscall, .arg0 = wait->arg0, .arg1 = wait->arg1));
	if (stack)
		scene_add(scene, EVENT(wait_stack, MS(at), .thread = thread, .stack = stack));
}

void scene_wait_with(struct scene *scene, uint32_t thread, double from, double to,
		     struct scene_wait wait)
{
	uint32_t waker_stack = scene_stack(scene, wait.waker_stack);

	leave(scene, thread, from, &wait);
	if (to < 0)
		return;
	if (waker_stack)
		scene_add(scene,
			  EVENT(waker_stack, MS(to), .thread = thread, .stack = waker_stack));
	scene_add(scene, EVENT(context_switch, MS(to) + MS(wait.queued), .cpu = wait.cpu,
			       .next = thread, .waker = wait.by, .woken_ago_ns = MS(wait.queued),
			       .wake_source = wait.by && !wait.source ? WAKE_TASK : wait.source,
			       .flags = (wait.exiting ? SWITCH_WAKER_EXITING : 0) |
					(waker_stack ? SWITCH_WAKER_STACK : 0)));
}

void scene_preempt(struct scene *scene, uint32_t thread, double from, double to, uint32_t rival,
		   const char *stack)
{
	leave(scene, thread, from, &(struct scene_wait){ .state = STATE_RUNNABLE, .stack = stack });
	scene_add(scene, EVENT(context_switch, MS(to), .prev = rival, .next = thread,
			       .state = STATE_RUNNABLE));
}

void scene_samples(struct scene *scene, uint32_t thread, double from, double to, const char *stack)
{
	uint32_t id = scene_stack(scene, stack);

	for (uint64_t at_ns = MS(from + 0.5); at_ns < MS(to); at_ns += MS(1))
		scene_add(scene, EVENT(sample, at_ns, .thread = thread, .stack = id));
}

void scene_exec(struct scene *scene, uint32_t thread, double at, const char *command)
{
	char *arguments = scene_text(scene, "%s", command);

	for (char *rest = arguments; rest;)
		strsep(&rest, " ");
	scene_add(scene, EVENT(exec, MS(at), .thread = thread, .tid = scene->pids.items[thread - 1],
			       .name = wire_text_of(arguments),
			       .command = { arguments, strlen(command) + 1 }));
}

void scene_exit(struct scene *scene, uint32_t thread, double from, double to, bool ends_process)
{
	scene_add(scene, EVENT(exit, MS(from), .thread = thread, .ends_process = ends_process));
	scene_add(scene, EVENT(context_switch, MS(to), .prev = thread, .state = STATE_DEAD));
}

static int by_time(const void *first, const void *second)
{
	const struct cue *a = first, *b = second;

	return COMPARE(a->event.time_ns, b->event.time_ns) ?: COMPARE(a->order, b->order);
}

struct model *scene_model(struct scene *scene, double end)
{
	scene_add(scene, EVENT(stop, MS(end), .reason = STOP_TARGET_ENDED));
	array_sort(&scene->cues, by_time);
	assert_ok(model_new(&scene->model));
	array_for_each(cue, &scene->cues)
		assert_ok(model_add(scene->model, &cue->event));
	assert_ok(model_finish(scene->model));
	return scene->model;
}

uint32_t scene_number(const struct scene *scene, uint32_t thread)
{
	return (uint32_t)map_get(&scene->model->thread_by_id, thread);
}

const char *scene_spell(struct scene *scene, uint32_t stack)
{
	const struct stack_table *stacks = &scene->model->stacks;
	const char *text = "";

	for (; stack; stack = stack_caller(stacks, stack))
		text = scene_text(scene, "%s%s%s", stack_frame(stacks, stack)->function ?: "?",
				  *text ? ";" : "", text);
	return text;
}
