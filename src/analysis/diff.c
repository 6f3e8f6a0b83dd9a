#include "analysis/diff.h"

#include "analysis/overview.h"
#include "base/text.h"

enum {
	PROGRAM_NAME_BYTES = 15 /* the kernel keeps no more */
};

/* One of the two recordings. */
struct reading {
	struct diff *diff;
	enum diff_side side;
};

static const struct model *model_of(const struct diff *diff, enum diff_side side)
{
	return diff->sides[side]->model;
}

static bool runs_program(const struct model *model, const char *program)
{
	array_for_each(thread, &model->threads)
		if (thread->origin != ORIGIN_OUTSIDE && text_equal(thread->program, program))
			return true;
	return false;
}

/* People keep the two builds side by side, as ./app-old and ./app-new. */
static void find_renaming(struct diff *diff)
{
	const char *programs[SIDES];

	for (enum diff_side side = BEFORE; side < SIDES; side++) {
		const struct subject *subject = &diff->sides[side]->subject;

		programs[side] = model_thread(model_of(diff, side), subject->thread)->program;
		if (subject->kind != SUBJECT_COMMAND ||
		    runs_program(model_of(diff, SIDES - 1 - side), programs[side]))
			return;
	}
	memcpy(diff->renamed, programs, sizeof(programs));
}

/* The name of a program, or of its executable, as both recordings share it. */
static const char *shared_name(struct diff *diff, enum diff_side side, const char *name)
{
	bool is_renamed =
		diff->renamed[side] && !strncmp(name, diff->renamed[side], PROGRAM_NAME_BYTES);

	return strings_add(&diff->texts, is_renamed ? diff->renamed[AFTER] : name);
}

struct build {
	const char *module, *id;

	bool is_on[SIDES];
};

/*
 * A function with no symbol is named by its address, which after a rebuild may be another
 * function's. So addresses are compared only where both recordings hold the same builds.
 */
static struct error *find_rebuilt(struct diff *diff)
{
	CLEANUP(set_free) struct set builds = SET_KEYED(struct build, is_on);
	CLEANUP(map_free) struct map sides_by_module = { 0 };

	for (enum diff_side side = BEFORE; side < SIDES; side++)
		array_for_each(module, &model_of(diff, side)->definitions.modules) {
			struct build key = { shared_name(diff, side, module->name),
					     strings_add(&diff->texts, module->build_id) };
			struct build *build = key.module && key.id ? set_put(&builds, &key) : NULL;
			uint64_t sides = map_get(&sides_by_module, (uintptr_t)key.module);

			TRY_ALLOC(build && map_put(&sides_by_module, (uintptr_t)key.module,
						   sides | 1U << side));
			build->is_on[side] = true;
		}
	for (uint32_t number = 1; number <= builds.count; number++) {
		const struct build *build = set_item(&builds, number);
		bool is_shared = *build->id && build->is_on[BEFORE] && build->is_on[AFTER];

		if (!is_shared && map_get(&sides_by_module, (uintptr_t)build->module) ==
					  (1U << BEFORE | 1U << AFTER))
			TRY_ALLOC(map_put(&diff->rebuilt, (uintptr_t)build->module, 1));
	}
	return NULL;
}

static const char *name_frame(void *context, const struct frame *frame)
{
	const struct reading *reading = context;
	struct diff *diff = reading->diff;

	if (!frame->function)
		return strings_add(&diff->texts, frame->module ? frame->module : "?");
	if (!(frame->flags & FRAME_UNNAMED))
		return strings_add(&diff->texts, frame->function);

	const char *module = shared_name(diff, reading->side, frame->module);

	if (!module)
		return NULL;
	if (!map_get(&diff->rebuilt, (uintptr_t)module))
		return strings_format(&diff->texts, "%s%s", module,
				      frame->function + strlen(frame->module));
	diff->blurred = diff->blurred ? diff->blurred : module;
	/* An import keeps its name, and so still tells one wait from another. */
	return frame->callee ?
		       strings_format(&diff->texts, "%s+? calling %s", module, frame->callee) :
		       strings_format(&diff->texts, "%s+?", module);
}

/* Where a thread happened to be preempted says nothing of why it had to queue. */
static uint32_t stack_of(const struct cause *cause)
{
	return cause->kind == CAUSE_RUNQUEUE || cause->kind == CAUSE_THROTTLED ? 0 : cause->stack;
}

static const char *program_of(const struct reading *reading, const struct cause *cause)
{
	const struct model *model = model_of(reading->diff, reading->side);

	return shared_name(reading->diff, reading->side,
			   model_thread(model, cause->thread)->program);
}

static struct error *add_cause(struct reading *reading, const struct cause *cause)
{
	const struct stack_table *stacks = &model_of(reading->diff, reading->side)->stacks;
	uint32_t lead = stack_lead(stacks, stack_of(cause));
	struct change key = {
		.program = program_of(reading, cause),
		.function = lead ? name_frame(reading, stack_frame(stacks, lead)) : NULL,
		.kind = cause->kind,
	};

	TRY_ALLOC(key.program && (key.function || !lead));

	struct change *change = set_put(&reading->diff->changes, &key);

	TRY_ALLOC(change);
	change->ns[reading->side] += cause->ns;
	return NULL;
}

static int larger_change_first(const void *left, const void *right)
{
	const struct change *a = left, *b = right;
	int order = COMPARE(llabs(growth_ns(b->ns)), llabs(growth_ns(a->ns)));

	order = order ? order : COMPARE(b->ns[AFTER], a->ns[AFTER]);
	order = order ? order : strcmp(a->program, b->program);
	order = order ? order : COMPARE(a->kind, b->kind);
	return order ? order :
		       strcmp(a->function ? a->function : "", b->function ? b->function : "");
}

struct error *diff_compare(const struct explanation *before, const struct explanation *after,
			   struct diff *diff)
{
	*diff = (struct diff){ { before, after }, SET_KEYED(struct change, ns) };
	find_renaming(diff);
	TRY(find_rebuilt(diff));
	for (enum diff_side side = BEFORE; side < SIDES; side++)
		for (size_t i = 0; i < diff->sides[side]->causes.count; i++)
			TRY(add_cause(&(struct reading){ diff, side },
				      cause_at(diff->sides[side], i)));
	set_sort(&diff->changes, larger_change_first);
	return NULL;
}

static uint32_t exit_status_of(const struct explanation *run)
{
	return run->subject.kind == SUBJECT_COMMAND ?
		       model_thread(run->model, run->subject.thread)->exit_status :
		       0;
}

uint32_t diff_own_failure(const struct diff *diff, enum diff_side side)
{
	return exit_status_of(diff->sides[BEFORE]) == exit_status_of(diff->sides[AFTER]) ?
		       0 :
		       exit_status_of(diff->sides[side]);
}

struct error *diff_table(const struct diff *diff, struct table **out)
{
	static const struct column columns[] = {
		{ "delta_ns", "change" }, { "before_ns", "before" }, { "after_ns", "after" },
		{ "kind", "kind" },	  { "program", "program" },  { "function", "function" },
	};

	TRY(TABLE_NEW(columns, out));
	for (size_t i = 0; i < diff->changes.count; i++) {
		const struct change *change = change_at(diff, i);

		TRY(TABLE_ADD(*out, CELL(NS, growth_ns(change->ns)), CELL(NS, change->ns[BEFORE]),
			      CELL(NS, change->ns[AFTER]), text_cell(cause_kind_name(change->kind)),
			      text_cell(change->program), text_cell(change->function)));
	}
	return NULL;
}

struct error *diff_quality_record(const struct diff *diff, struct table **out)
{
	AUTO(table) *after = NULL;

	TRY(quality_record(model_of(diff, BEFORE), out));
	TRY(quality_record(model_of(diff, AFTER), &after));
	for (size_t i = 0; i < after->column_count; i++) {
		struct cell *sum = &(*out)->cells.items[i];
		const struct cell *more = &after->cells.items[i];

		if (sum->kind == CELL_NULL)
			*sum = *more;
		else if (sum->kind == CELL_BOOL && more->kind == CELL_BOOL)
			sum->number |= more->number;
		else if (sum->kind == CELL_COUNT && more->kind == CELL_COUNT)
			sum->number += more->number;
	}
	return NULL;
}

struct error *diff_call_tree(struct diff *diff, struct call_tree *tree)
{
	for (enum diff_side side = BEFORE; side < SIDES; side++) {
		struct reading reading = { diff, side };
		struct call_source source = { &model_of(diff, side)->stacks, side, name_frame,
					      &reading };

		for (size_t i = 0; i < diff->sides[side]->causes.count; i++) {
			const struct cause *cause = cause_at(diff->sides[side], i);

			TRY(call_tree_add(
				tree, &source, program_of(&reading, cause), stack_of(cause),
				cause->kind == CAUSE_CPU ? NULL : cause_kind_name(cause->kind),
				cause->ns));
		}
	}
	return NULL;
}

void diff_free(struct diff *diff)
{
	set_free(&diff->changes);
	strings_free(&diff->texts);
	map_free(&diff->rebuilt);
}
