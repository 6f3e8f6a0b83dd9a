#include "analysis/story.h"

#include "base/text.h"
#include "base/units.h"

enum {
	POLLING_WAITS = 10,
	POLLING_WAIT_NS = 110 * NS_PER_MS,
	/* In percent of the wall time. */
	ROW_SHARE = 1,
	POLLING_SHARE = 10,
	FUNCTION_ROWS_MAX = 7,
};

/* Causes that read alike. Keys leave out what a grouping does not go by. */
struct group {
	const char *program, *function, *caller;
	const char *waker; /* the program outside the target */
	uint32_t kind;	   /* enum cause_kind, or enum wait_kind for a link */
	uint32_t outer;

	uint64_t ns;
	uint32_t functions;
	bool is_listed;
};

struct grouping {
	struct set groups;
	uint32_t *group_of; /* for each cause or hop, from 0; 0 if it is in none */
};

static struct error *grouping_init(struct grouping *grouping, size_t members)
{
	grouping->groups = SET_KEYED(struct group, ns);
	grouping->group_of = calloc(members + 1, sizeof(*grouping->group_of));
	TRY_ALLOC(grouping->group_of);
	return NULL;
}

static void grouping_free(struct grouping *grouping)
{
	set_free(&grouping->groups);
	free(grouping->group_of);
}

static struct group *group_at(const struct grouping *grouping, uint32_t number)
{
	return set_item(&grouping->groups, number);
}

static struct error *join_group(struct grouping *grouping, size_t member, const struct group *key,
				uint64_t ns)
{
	grouping->group_of[member] = set_add(&grouping->groups, key);
	TRY_ALLOC(grouping->group_of[member]);
	group_at(grouping, grouping->group_of[member])->ns += ns;
	return NULL;
}

static uint32_t largest_unlisted(const struct grouping *grouping)
{
	uint32_t best = 0;

	for (uint32_t number = 1; number <= grouping->groups.count; number++)
		if (!group_at(grouping, number)->is_listed &&
		    (!best || group_at(grouping, number)->ns > group_at(grouping, best)->ns))
			best = number;
	return best;
}

static struct group key_by_function(const struct model *model, uint32_t thread, uint32_t stack,
				    uint32_t kind)
{
	const struct frame *frames[TELLING_FRAMES];

	stack_telling_frames(&model->stacks, stack, frames);
	return (struct group){
		.program = model_thread(model, thread)->program,
		.function = frame_function(frames[0]),
		.caller = frame_function(frames[1]),
		.kind = kind,
	};
}

static const char *waker_of(const struct model *model, const struct cause *cause)
{
	const char *program = cause->waker ? model_thread(model, cause->waker)->program : NULL;

	/* Which of the kernel's workers it was is chance. */
	return program && text_starts_with(program, "kworker/") ? NULL : program;
}

struct casting {
	struct cast cast;
	struct roster roster;
};

static void casting_free(struct casting *casting)
{
	roster_free(&casting->roster);
}

static struct error *cast_in(struct casting *casting, const struct model *model, uint32_t thread,
			     uint64_t ns)
{
	return cast_add(&casting->roster, 0, &casting->cast, model, thread, ns);
}

/* Finds the program that was ahead for longest, unless the CPU was idle for longer. */
static struct error *find_ahead(const struct explanation *explanation,
				const struct grouping *grouping, uint32_t group, struct cast *ahead)
{
	CLEANUP(casting_free) struct casting casting = { 0 };
	CLEANUP(map_free) struct map ns_by_program = { 0 };
	const char *best = NULL;

	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < explanation->causes.count; i++) {
			size_t count = 0;
			const struct blame *blame =
				grouping->group_of[i] == group ?
					cause_blames(explanation, cause_at(explanation, i),
						     &count) :
					NULL;

			for (; count--; blame++) {
				const char *program =
					blame->thread ?
						model_thread(explanation->model, blame->thread)
							->program :
						NULL;
				uint64_t ns =
					map_get(&ns_by_program, (uintptr_t)program) + blame->ns;

				if (pass && program && program == best)
					TRY(cast_in(&casting, explanation->model, blame->thread,
						    blame->ns));
				if (pass)
					continue;
				if (ns > map_get(&ns_by_program, (uintptr_t)best))
					best = program;
				TRY_ALLOC(map_put(&ns_by_program, (uintptr_t)program, ns));
			}
		}
	}
	*ahead = casting.cast;
	return NULL;
}

static struct error *describe(const struct explanation *explanation,
			      const struct grouping *grouping, uint32_t group,
			      struct story_row *row)
{
	CLEANUP(casting_free) struct casting casting = { 0 };

	*row = (struct story_row){ .functions = group_at(grouping, group)->functions };
	for (size_t i = 0; i < explanation->causes.count; i++) {
		const struct cause *cause = cause_at(explanation, i);
		const struct frame *frames[TELLING_FRAMES];
		bool agrees = true;

		if (grouping->group_of[i] != group)
			continue;
		stack_telling_frames(&explanation->model->stacks, cause->stack, frames);
		if (!row->largest) {
			row->largest = cause;
			row->object = cause->object;
			memcpy(row->frames, frames, sizeof(frames));
		}
		for (size_t depth = 0; depth < TELLING_FRAMES; depth++) {
			agrees = agrees && frames[depth] && row->frames[depth] &&
				 frames[depth]->function == row->frames[depth]->function;
			if (!agrees)
				row->frames[depth] = NULL;
		}
		if (cause->object != row->object)
			row->object = NULL;
		row->ns += cause->ns;
		row->inferred_ns += cause->inferred_ns;
		row->count += cause->count;
		TRY(cast_in(&casting, explanation->model, cause->thread, cause->ns));
	}
	row->cast = casting.cast;
	return find_ahead(explanation, grouping, group, &row->ahead);
}

static struct error *list_rows(struct story *story, struct grouping *grouping, size_t most)
{
	const struct explanation *explanation = story->explanation;

	while (story->rows.count < most) {
		uint32_t number = largest_unlisted(grouping);
		struct story_row row;

		if (!number ||
		    group_at(grouping, number)->ns < explanation->wall_ns / 100 * ROW_SHARE)
			break;
		group_at(grouping, number)->is_listed = true;
		TRY(describe(explanation, grouping, number, &row));
		row.mark = (uint8_t)(story->rows.count + 1);
		for (size_t i = 0; i < explanation->causes.count; i++)
			if (grouping->group_of[i] == number)
				story->marks[i] = row.mark;
		TRY_ALLOC(array_push(&story->rows, row));
		story->unlisted_ns -= row.ns;
	}
	return NULL;
}

static int larger_row_first(const void *left, const void *right)
{
	return COMPARE(((const struct story_row *)right)->ns, ((const struct story_row *)left)->ns);
}

/* The largest functions get rows of their own, and the others one for each program and kind. */
static struct error *tell_rows(struct story *story)
{
	const struct explanation *explanation = story->explanation;
	CLEANUP(grouping_free) struct grouping functions = { 0 };
	CLEANUP(grouping_free) struct grouping programs = { 0 };

	TRY(grouping_init(&functions, explanation->causes.count));
	story->marks = calloc(explanation->causes.count + 1, sizeof(*story->marks));
	TRY_ALLOC(story->marks);
	TRY(grouping_init(&programs, explanation->causes.count));
	for (size_t i = 0; i < explanation->causes.count; i++) {
		const struct cause *cause = cause_at(explanation, i);
		/* Where a thread happened to be preempted says nothing of why it had to queue. */
		struct group key = key_by_function(explanation->model, cause->thread,
						   cause->kind == CAUSE_RUNQUEUE ||
								   cause->kind == CAUSE_THROTTLED ?
							   0 :
							   cause->stack,
						   cause->kind);

		key.waker = waker_of(explanation->model, cause);
		TRY(join_group(&functions, i, &key, cause->ns));
	}
	TRY(list_rows(story, &functions, FUNCTION_ROWS_MAX));
	for (size_t i = 0; i < explanation->causes.count; i++) {
		struct group *function = group_at(&functions, functions.group_of[i]);

		if (function->is_listed)
			continue;
		TRY(join_group(&programs, i,
			       &(struct group){ function->program, .waker = function->waker,
						.kind = function->kind },
			       cause_at(explanation, i)->ns));
		group_at(&programs, programs.group_of[i])->functions += !function->functions++;
	}
	TRY(list_rows(story, &programs, STORY_ROWS_MAX));
	array_sort(&story->rows, larger_row_first);
	return NULL;
}

/* The causes come largest first, so a link is described by the first hop that is met for it. */
static struct error *tell_links(struct story *story, const struct grouping *links,
				const struct grouping *ends, uint32_t end)
{
	const struct explanation *explanation = story->explanation;
	CLEANUP(roster_free) struct roster roster = { 0 };

	for (uint32_t link = group_at(ends, end)->outer; link; link = group_at(links, link)->outer)
		TRY_ALLOC(array_push(&story->chain, (struct story_link){ 0 }));
	for (size_t i = 0; i < explanation->causes.count; i++) {
		const struct cause *cause = cause_at(explanation, i);
		size_t depth = story->chain.count;

		for (uint32_t via = ends->group_of[i] == end ? cause->via : 0; via;) {
			const struct hop *hop = hop_at(&explanation->hops, via);
			struct story_link *link = &story->chain.items[depth - 1];

			if (!link->cast.thread)
				*link = (struct story_link){ .wait = hop->wait,
							     .object = hop->object,
							     .stack = hop->stack };
			if (hop->object != link->object)
				link->object = NULL;
			TRY(cast_add(&roster, (uint32_t)depth, &link->cast, explanation->model,
				     hop->thread, cause->ns));
			depth -= links->group_of[hop->previous] != links->group_of[via];
			via = hop->previous;
		}
	}
	return NULL;
}

/* The chain's end is shown with a function only if that has most of its time. */
static struct error *find_main_function(struct story *story, const struct grouping *ends,
					uint32_t end)
{
	const struct explanation *explanation = story->explanation;
	CLEANUP(grouping_free) struct grouping functions = { 0 };
	struct story_row main_row;

	TRY(grouping_init(&functions, explanation->causes.count));
	for (size_t i = 0; i < explanation->causes.count; i++) {
		const struct cause *cause = cause_at(explanation, i);
		struct group key =
			key_by_function(explanation->model, cause->thread, cause->stack, 0);

		if (ends->group_of[i] == end)
			TRY(join_group(&functions, i, &key, cause->ns));
	}
	TRY(describe(explanation, &functions, largest_unlisted(&functions), &main_row));
	if (main_row.ns > story->chain_end.ns / 2 && main_row.largest->kind != CAUSE_RUNQUEUE)
		memcpy(story->chain_end.frames, main_row.frames, sizeof(main_row.frames));
	return NULL;
}

static bool continues(const struct group *link, const struct group *next)
{
	return link->program == next->program && link->function == next->function &&
	       link->kind == next->kind;
}

static struct error *tell_chain(struct story *story)
{
	const struct explanation *explanation = story->explanation;
	const struct model *model = explanation->model;
	CLEANUP(grouping_free) struct grouping links = { 0 };
	CLEANUP(grouping_free) struct grouping ends = { 0 };

	TRY(grouping_init(&links, explanation->hops.count));
	TRY(grouping_init(&ends, explanation->causes.count));
	for (uint32_t via = 1; via <= explanation->hops.count; via++) {
		const struct hop *hop = hop_at(&explanation->hops, via);
		struct group key = key_by_function(model, hop->thread, hop->stack, hop->wait);

		key.caller = NULL;
		key.outer = links.group_of[hop->previous];
		/* Threads that queue for one lock hand it down the line, and read as one link. */
		if (key.outer && continues(group_at(&links, key.outer), &key))
			links.group_of[via] = key.outer;
		else
			TRY(join_group(&links, via, &key, 0));
	}
	for (size_t i = 0; i < explanation->causes.count; i++) {
		const struct cause *cause = cause_at(explanation, i);

		TRY(join_group(&ends, i,
			       &(struct group){ model_thread(model, cause->thread)->program,
						.waker = waker_of(model, cause),
						.kind = cause->kind,
						.outer = links.group_of[cause->via] },
			       cause->ns));
	}

	uint32_t end = largest_unlisted(&ends);

	if (!end)
		return NULL;
	TRY(describe(explanation, &ends, end, &story->chain_end));
	if (story->chain_end.largest->kind == CAUSE_RUNQUEUE)
		memset(story->chain_end.frames, 0, sizeof(story->chain_end.frames));
	TRY(find_main_function(story, &ends, end));
	return tell_links(story, &links, &ends, end);
}

struct error *story_tell(const struct explanation *explanation, struct story *story)
{
	*story = (struct story){ .explanation = explanation, .unlisted_ns = explanation->wall_ns };
	for (size_t i = 0; i < explanation->causes.count; i++) {
		const struct cause *cause = cause_at(explanation, i);

		if (cause->kind == CAUSE_UNKNOWN)
			story->unknown_ns += cause->ns;
		if (!story->polling && cause->kind == CAUSE_TIMER &&
		    cause->count >= POLLING_WAITS && cause->ns / cause->count <= POLLING_WAIT_NS &&
		    cause->ns >= explanation->wall_ns / 100 * POLLING_SHARE)
			story->polling = cause;
	}
	TRY(tell_chain(story));
	return tell_rows(story);
}

uint32_t story_row_of(const struct story *story, size_t cause_index)
{
	for (uint32_t i = 0; i < story->rows.count; i++)
		if (story->rows.items[i].mark == story->marks[cause_index])
			return i + 1;
	return 0;
}

void story_free(struct story *story)
{
	free(story->marks);
	array_free(&story->chain);
	array_free(&story->rows);
}
