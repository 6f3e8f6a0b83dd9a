#include "analysis/contrast.h"

#include "analysis/spans_view.h"

static struct difference key_of(const struct explanation *explanation, const struct cause *cause)
{
	const struct model *model = explanation->model;
	const struct hop *hop = cause->via ? hop_at(&explanation->hops, cause->via) : NULL;
	bool wants_cpu = cause->kind == CAUSE_RUNQUEUE || cause->kind == CAUSE_THROTTLED;
	const struct frame *frames[TELLING_FRAMES];

	/* Where a thread happened to be preempted says nothing of why it had to queue. */
	stack_telling_frames(&model->stacks, wants_cpu ? 0 : cause->stack, frames);

	struct difference key = {
		frame_function(frames[0]),
		frame_function(frames[1]),
		model_thread(model, cause->thread)->program,
		.kind = cause->kind,
		.is_behind = hop && !wants_cpu && cause->kind != CAUSE_UNKNOWN,
	};

	/* Only the thread that a lock's wait leads to directly is its holder. */
	if (key.is_behind && wait_is_for_lock(hop->wait)) {
		key.lock = hop->wait;
		key.object = hop->object;
	}
	return key;
}

static struct error *add_causes(struct contrast *contrast, const struct explanation *explanation,
				enum side side)
{
	for (size_t i = 0; i < explanation->causes.count; i++) {
		const struct cause *cause = cause_at(explanation, i);
		struct difference key = key_of(explanation, cause);
		struct difference *difference = set_put(&contrast->differences, &key);

		TRY_ALLOC(difference);
		if (!difference->thread) {
			difference->thread = cause->thread;
			difference->stack = key.function ? cause->stack : 0;
			difference->order = (uint32_t)contrast->differences.count;
		}
		difference->ns[side] += cause->ns;
	}
	return NULL;
}

struct splitter {
	struct contrast *contrast;
	enum side side;
};

static struct error *split_step(void *context, const struct step *step)
{
	const struct splitter *splitter = context;
	const struct model *model = splitter->contrast->model;
	const struct thread_spans *spans = &model_thread(model, step->thread)->spans;
	uint64_t to_ns = step->to_ns;

	for (size_t i = array_lower_bound(&spans->nestings, time_ns, to_ns);
	     i-- && to_ns > step->from_ns;) {
		const struct nesting *nesting = &spans->nestings.items[i];
		uint64_t from_ns = MAX(nesting->time_ns, step->from_ns);

		if (nesting->mark) {
			struct inner_span *inner =
				set_put(&splitter->contrast->inner_spans,
					&(struct inner_span){
						mark_at(&model->spans, nesting->mark)->label });

			TRY_ALLOC(inner);
			inner->ns[splitter->side] += to_ns - from_ns;
		}
		to_ns = from_ns;
	}
	return NULL;
}

static struct error *add_side(struct contrast *contrast, const struct explanation *explanation,
			      enum side side, const struct timed_span *spans, size_t count)
{
	CLEANUP(set_free) struct set hops = EMPTY_HOPS;

	TRY(add_causes(contrast, explanation, side));
	TRY(path_walk_spans(
		contrast->model, spans, count, &hops,
		(struct step_handler){ split_step, &(struct splitter){ contrast, side } }));
	contrast->mean_ns[side] = explanation->wall_ns / count;
	for (uint32_t number = 1; number <= contrast->differences.count; number++)
		((struct difference *)set_item(&contrast->differences, number))->ns[side] /= count;
	for (uint32_t number = 1; number <= contrast->inner_spans.count; number++)
		((struct inner_span *)set_item(&contrast->inner_spans, number))->ns[side] /= count;
	return NULL;
}

static int larger_difference_first(const void *left, const void *right)
{
	const struct difference *a = left, *b = right;
	int order = COMPARE(excess_ns(b->ns), excess_ns(a->ns));

	return order ? order : COMPARE(a->order, b->order);
}

static int larger_inner_span_first(const void *left, const void *right)
{
	const struct inner_span *a = left, *b = right;
	int order = COMPARE(excess_ns(b->ns), excess_ns(a->ns));

	return order ? order : COMPARE(a->label, b->label);
}

struct error *contrast_spans(const struct explanation *slow, const struct subject_options *options,
			     struct contrast *out)
{
	CLEANUP(explanation_free) struct explanation typical = { 0 };
	const struct span_choice *choice = &out->choice;

	*out = (struct contrast){
		slow->model,
		.differences = SET_KEYED(struct difference, ns),
		.inner_spans = SET_KEYED(struct inner_span, ns),
	};
	TRY(spans_choose(slow->model, options, &out->choice));
	TRY(add_side(out, slow, SIDE_SLOW, choice->all.items, choice->slow_count));
	if (choice->typical_count) {
		const struct timed_span *middle = &choice->all.items[choice->typical_first];

		TRY(explain_spans(slow->model, middle, choice->typical_count, &typical));
		TRY(add_side(out, &typical, SIDE_TYPICAL, middle, choice->typical_count));
	}
	set_sort(&out->differences, larger_difference_first);
	set_sort(&out->inner_spans, larger_inner_span_first);
	return NULL;
}

struct error *slow_spans_table(const struct contrast *contrast, struct table **out)
{
	return timed_spans_table(contrast->model, contrast->choice.all.items,
				 contrast->choice.slow_count, out);
}

static struct error *differences_table(const struct contrast *contrast, struct table **out)
{
	static const struct column columns[] = {
		{ "kind" },   { "slow_ns" }, { "median_ns" }, { "excess_ns" },
		{ "behind" }, { "lock" },    { "thread" },    { "stack" },
	};

	TRY(TABLE_NEW(columns, out));
	for (uint32_t number = 1; number <= contrast->differences.count; number++) {
		const struct difference *row = set_item(&contrast->differences, number);

		TRY(TABLE_ADD(*out, text_cell(cause_kind_name(row->kind)),
			      CELL(NS, row->ns[SIDE_SLOW]), CELL(NS, row->ns[SIDE_TYPICAL]),
			      CELL(NS, excess_ns(row->ns)), CELL(BOOL, row->is_behind),
			      text_cell(row->object), CELL(THREAD, row->thread),
			      CELL(STACK, row->stack)));
	}
	return NULL;
}

static struct error *inner_spans_table(const struct contrast *contrast, struct table **out)
{
	static const struct column columns[] = {
		{ "scope" }, { "name" }, { "slow_ns" }, { "median_ns" }, { "excess_ns" },
	};

	TRY(TABLE_NEW(columns, out));
	for (uint32_t number = 1; number <= contrast->inner_spans.count; number++) {
		const struct inner_span *row = set_item(&contrast->inner_spans, number);
		const struct span_label *label =
			label_at(&contrast->model->spans, (uint32_t)row->label);

		TRY(TABLE_ADD(*out, text_cell(label->scope), text_cell(label->name),
			      CELL(NS, row->ns[SIDE_SLOW]), CELL(NS, row->ns[SIDE_TYPICAL]),
			      CELL(NS, excess_ns(row->ns))));
	}
	return NULL;
}

struct error *contrast_record(const struct contrast *contrast, struct table **out)
{
	static const struct column columns[] = {
		{ "count" },	 { "slow_count" },  { "slow_ns" },     { "median_count" },
		{ "median_ns" }, { "differences" }, { "inner_spans" },
	};
	const struct span_choice *choice = &contrast->choice;
	AUTO(table) *differences = NULL;
	AUTO(table) *inner_spans = NULL;

	if (!choice->typical_count)
		return NULL;
	TRY(differences_table(contrast, &differences));
	TRY(inner_spans_table(contrast, &inner_spans));
	TRY(TABLE_NEW(columns, out));
	return TABLE_ADD(*out, CELL(COUNT, choice->all.count), CELL(COUNT, choice->slow_count),
			 CELL(NS, contrast->mean_ns[SIDE_SLOW]), CELL(COUNT, choice->typical_count),
			 CELL(NS, contrast->mean_ns[SIDE_TYPICAL]), TABLE_CELL(&differences),
			 TABLE_CELL(&inner_spans));
}

void contrast_free(struct contrast *contrast)
{
	span_choice_free(&contrast->choice);
	set_free(&contrast->differences);
	set_free(&contrast->inner_spans);
}
