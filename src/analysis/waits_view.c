/* Where every thread was blocked, on what, and who woke it. */
#include "analysis/cast.h"
#include "analysis/wait_list.h"
#include "analysis/wait_sums.h"
#include "base/units.h"

enum {
	IDLE_ROWS_SHOWN = 5
};

static struct error *waits_profile(const struct model *model, const struct view_options *options,
				   struct profile *profile)
{
	const struct filter *filter = &options->filter;

	array_for_each(thread, &model->threads) {
		if (!filter_takes_thread(filter, thread))
			continue;
		array_for_each(wait, &thread->waits)
			if (filter_takes_wait(filter, model, wait))
				TRY(profile_add(
					profile,
					(struct profile_entry){
						NULL, thread_number(model, thread),
						filter_stack(filter,
							     departure_of(model, wait)->stack),
						wait_ns(wait) }));
	}
	profile_sort(profile);
	return NULL;
}

static struct error *waits_table(const struct model *model, const struct view_options *options,
				 struct table **out)
{
	static const struct column columns[] = {
		{ "ns", "time" },
		{ "count", "waits" },
		{ "max_ns", "longest" },
		{ "delay_ns", NULL },
		{ "inferred_ns", NULL },
		{ "thread", "thread" },
		{ "wait", "wait" },
		{ "object", "on" },
		{ "idle", "idle" },
		{ "stack", "stack" },
		{ "woken_by", NULL },
		{ "waker", "waker" },
		{ "waker_stack", "waker's stack" },
	};
	CLEANUP(set_free) struct set sums = EMPTY_WAIT_SUMS;

	if (options->lists_each)
		return wait_list_table(model, options, out);
	TRY(sum_waits(model, &options->filter, &sums));
	TRY(TABLE_NEW(columns, out));
	for (uint32_t number = 1; number <= sums.count; number++) {
		const struct wait_sum *sum = set_item(&sums, number);

		TRY(TABLE_ADD(*out, CELL(NS, sum->ns), CELL(COUNT, sum->count),
			      CELL(NS, sum->max_ns), CELL(NS, sum->delay_ns),
			      CELL(NS, sum->inferred_ns), CELL(THREAD, sum->thread),
			      text_cell(wait_kind_name(sum->kind)), text_cell(sum->object),
			      CELL(BOOL, sum->is_idle), CELL(STACK, sum->stack),
			      text_cell(wake_source_name(sum->source)),
			      CELL_IF_KNOWN(THREAD, sum->waker), CELL(STACK, sum->waker_stack)));
	}
	return NULL;
}

/* The waits of one program, function and kind. */
struct group {
	const char *program, *function, *caller;
	uint64_t kind;

	const struct wait_sum *largest;
	uint64_t count, ns, max_ns;
	uint32_t objects, waker_stack;
	struct cast waiters, wakers;
};

struct grouping {
	struct set groups, objects;
	struct roster waiters, wakers;
};

static void grouping_free(struct grouping *grouping)
{
	set_free(&grouping->groups);
	set_free(&grouping->objects);
	roster_free(&grouping->waiters);
	roster_free(&grouping->wakers);
}

/* Sums come largest first, so a group is described by its first. */
static struct error *add_to_group(const struct model *model, const struct wait_sum *sum,
				  struct grouping *grouping)
{
	const struct frame *frames[TELLING_FRAMES];

	stack_telling_frames(&model->stacks, sum->stack, frames);

	uint32_t number = set_add(&grouping->groups,
				  &(struct group){ model_thread(model, sum->thread)->program,
						   frame_function(frames[0]),
						   frame_function(frames[1]), sum->kind });
	size_t known_objects = grouping->objects.count;

	TRY_ALLOC(number &&
		  (!sum->object ||
		   set_add(&grouping->objects, (uint64_t[]){ number, (uintptr_t)sum->object })));

	struct group *group = set_item(&grouping->groups, number);

	if (!group->largest)
		group->largest = sum;
	group->objects += grouping->objects.count > known_objects;
	group->count += sum->count;
	group->ns += sum->ns;
	group->max_ns = MAX(group->max_ns, sum->max_ns);
	if (sum->waker && group->largest->waker &&
	    model_thread(model, sum->waker)->program ==
		    model_thread(model, group->largest->waker)->program) {
		TRY(cast_add(&grouping->wakers, number, &group->wakers, model, sum->waker,
			     sum->ns));
		if (!group->waker_stack)
			group->waker_stack = sum->waker_stack;
	}
	return cast_add(&grouping->waiters, number, &group->waiters, model, sum->thread, sum->ns);
}

static const char *describe_object(struct strings *texts, const struct group *group)
{
	const char *kind = wait_kind_name(group->kind), *object = group->largest->object;

	if (!object)
		return kind;
	/* "pipe pipe:[7]" would stutter, and the stack beside it is a lock's first waiter. */
	if (strncmp(object, kind, strlen(kind)) == 0 || group->kind == WAIT_SOCKET ||
	    group->kind == WAIT_GIL)
		kind = "";

	int length = (int)(strncmp(object, "0x", 2) == 0 ? strcspn(object, ",") : strlen(object));

	if (group->objects > 1)
		return strings_format(texts, "%s%s%.*s +%s more", kind, *kind ? " " : "", length,
				      object, format_count(group->objects - 1).text);
	return strings_format(texts, "%s%s%.*s", kind, *kind ? " " : "", length, object);
}

static const char *describe_waker(struct strings *texts, const struct model *model,
				  const struct group *group)
{
	if (!group->wakers.thread)
		return group->largest->source ? wake_source_name(group->largest->source) :
						"nobody yet";

	const char *who = cast_text(texts, model, &group->wakers, false);
	const struct frame *frames[TELLING_FRAMES];

	stack_telling_frames(&model->stacks, group->waker_stack, frames);
	if (!who || !frame_function(frames[0]) || frames[0]->flags & FRAME_KERNEL)
		return who;
	return strings_format(texts, "%s in %s", who, frames[0]->function);
}

static int larger_first(const void *left, const void *right)
{
	return COMPARE(((const struct group *)right)->ns, ((const struct group *)left)->ns);
}

static struct error *groups_table(const struct model *model, const struct view_options *options,
				  bool idle, size_t most_rows, struct table **out)
{
	static const struct column columns[] = {
		{ "ns", "time" },	    { "count", "waits" }, { "max_ns", "longest" },
		{ "threads", "thread" },    { "on", "on" },	  { "stack", "in" },
		{ "woken_by", "woken by" },
	};
	CLEANUP(set_free) struct set sums = EMPTY_WAIT_SUMS;
	CLEANUP(grouping_free)
	struct grouping grouping = { SET_KEYED(struct group, largest), SET_OF(uint64_t[2]) };

	TRY(sum_waits(model, &options->filter, &sums));
	for (uint32_t number = 1; number <= sums.count; number++)
		if (((const struct wait_sum *)set_item(&sums, number))->is_idle == idle)
			TRY(add_to_group(model, set_item(&sums, number), &grouping));
	set_sort(&grouping.groups, larger_first);
	TRY(TABLE_NEW(columns, out));
	(*out)->rows_left_out = grouping.groups.count - MIN(grouping.groups.count, most_rows);
	for (uint32_t number = 1; number <= MIN(grouping.groups.count, most_rows); number++) {
		const struct group *group = set_item(&grouping.groups, number);
		struct strings *texts = &(*out)->texts;

		TRY(TABLE_ADD(*out, CELL(NS, group->ns), CELL(COUNT, group->count),
			      CELL(NS, group->max_ns),
			      text_cell(cast_text(texts, model, &group->waiters, false)),
			      text_cell(describe_object(texts, group)),
			      CELL(STACK, group->largest->stack),
			      text_cell(describe_waker(texts, model, group))));
	}
	return NULL;
}

static struct error *waits_digest(const struct model *model, const struct view_options *options,
				  struct table **out)
{
	return options->lists_each ? wait_list_table(model, options, out) :
				     groups_table(model, options, false, SIZE_MAX, out);
}

static struct error *idle_table(const struct model *model, const struct view_options *options,
				struct table **out)
{
	bool wants_all = !options->most_rows || options->most_rows == SIZE_MAX;

	TRY(groups_table(model, options, true, wants_all ? SIZE_MAX : IDLE_ROWS_SHOWN, out));
	if (table_rows(*out) && !options->lists_each)
		(*out)->title = "Idle threads, which were waiting for work:";
	return NULL;
}

const struct view waits_view = {
	.name = "waits",
	.summary = "time blocked: on what, where, and who ended it",
	.table = waits_table,
	.digest = waits_digest,
	.profile = waits_profile,
	.sections = { { "idle", idle_table, .follows_rows = true } },
};
