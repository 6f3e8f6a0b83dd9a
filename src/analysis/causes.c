#include "analysis/causes.h"

#include "analysis/ahead.h"
#include "analysis/cpu_time.h"

/* Of a longer chain, both ends are listed. */
enum {
	HOPS_LISTED = 64
};

struct tally {
	struct explanation *explanation;
	struct cpu_time cpu_time;
	uint32_t current; /* the cause that turns are blamed for */
};

static struct error *charge(struct tally *tally, const struct cause *key, uint64_t ns,
			    bool is_inferred)
{
	struct set *causes = &tally->explanation->causes;

	tally->current = set_add(causes, key);
	TRY_ALLOC(tally->current);

	struct cause *cause = set_item(causes, tally->current);

	cause->number = tally->current;
	cause->ns += ns;
	cause->inferred_ns += is_inferred ? ns : 0;
	cause->count++;
	return NULL;
}

static struct error *charge_cpu(void *tally, struct cpu_owner owner, uint32_t stack, uint64_t ns)
{
	return ns ? charge(tally, &(struct cause){ CAUSE_CPU, owner.thread, stack, owner.tag }, ns,
			   false) :
		    NULL;
}

static struct error *blame_turn(void *context, const struct turn *turn)
{
	struct tally *tally = context;
	struct blame *blame = set_put(&tally->explanation->blames,
				      &(struct blame){ tally->current, turn->thread });

	TRY_ALLOC(blame);
	blame->ns += turn->to_ns - turn->from_ns;
	return NULL;
}

static struct error *on_step(void *context, const struct step *step)
{
	struct tally *tally = context;
	const struct model *model = tally->explanation->model;
	struct cause key = { step->kind, step->thread, .via = step->via, .object = step->object };
	const struct departure *departure = step->wait ? departure_of(model, step->wait) : NULL;

	if (step->kind == CAUSE_CPU)
		return cpu_time_add_run(&tally->cpu_time,
					(struct cpu_owner){ step->thread, step->via },
					step->from_ns, step->to_ns);
	if (departure)
		key.stack = departure->stack;
	if (departure && step->kind != CAUSE_RUNQUEUE && step->kind != CAUSE_THROTTLED &&
	    state_is_blocked(departure->state)) {
		const struct arrival *arrival = arrival_of(model, step->wait);

		key.is_blocked = true;
		key.wait = wait_kind_of(model, step->wait);
		key.never_ended = wait_was_cut_off(model, step->wait);
		if (step->kind == CAUSE_EXTERNAL) {
			key.waker = arrival->waker;
			key.source = arrival->source;
		}
	}
	TRY(charge(tally, &key, step->to_ns - step->from_ns, departure && departure->is_inferred));
	if (step->kind != CAUSE_RUNQUEUE)
		return NULL;
	return turns_ahead(model, step->wait, step->from_ns, step->to_ns,
			   (struct turn_handler){ blame_turn, tally });
}

static int larger_cause_first(const void *left, const void *right)
{
	const struct cause *a = left, *b = right;

	return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->number, b->number);
}

static int by_cause_then_size(const void *left, const void *right)
{
	const struct blame *a = left, *b = right;

	if (a->cause != b->cause)
		return COMPARE(a->cause, b->cause);
	return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->thread, b->thread);
}

static void tally_free(struct tally *tally)
{
	cpu_time_free(&tally->cpu_time);
}

/* The path is that of the spans or, if there are none, that of `subject`. */
static struct error *sum_path(const struct model *model, const struct subject *subject,
			      const struct timed_span *spans, size_t count, struct explanation *out)
{
	CLEANUP(tally_free) struct tally tally = { out, { model, charge_cpu, &tally } };
	struct step_handler handler = { on_step, &tally };

	*out = (struct explanation){
		.model = model,
		.subject = *subject,
		.wall_ns = count ? 0 : subject->to_ns - subject->from_ns,
		.causes = SET_KEYED(struct cause, ns),
		.hops = EMPTY_HOPS,
		.blames = SET_KEYED(struct blame, ns),
	};
	for (size_t i = 0; i < count; i++)
		out->wall_ns += spans[i].to_ns - spans[i].from_ns;
	cpu_time_init(&tally.cpu_time);
	TRY(count ? path_walk_spans(model, spans, count, &out->hops, handler) :
		    path_walk(model, subject, &out->hops, handler));
	TRY(cpu_time_finish(&tally.cpu_time));
	set_sort(&out->causes, larger_cause_first);
	set_sort(&out->blames, by_cause_then_size);
	return NULL;
}

struct error *explain_spans(const struct model *model, const struct timed_span *spans, size_t count,
			    struct explanation *out)
{
	struct subject first = subject_of_span(model, spans);

	return sum_path(model, &first, spans, count, out);
}

struct error *explain(const struct model *model, const struct subject_options *options,
		      struct explanation *out)
{
	CLEANUP(span_choice_free) struct span_choice choice = { 0 };
	struct subject subject;

	*out = (struct explanation){ 0 };
	if (subject_is_spans(model, options)) {
		TRY(spans_choose(model, options, &choice));
		subject = subject_of_choice(model, options, &choice);
	} else {
		TRY(subject_choose(model, options, &subject));
	}
	return sum_path(model, &subject, choice.all.items, choice.slow_count, out);
}

const struct blame *cause_blames(const struct explanation *explanation, const struct cause *cause,
				 size_t *count)
{
	const struct {
		const struct blame *items;
		size_t count;
	} all = { (const void *)explanation->blames.items, explanation->blames.count };
	uint32_t number = cause->number;
	size_t first = array_lower_bound(&all, cause, number);

	*count = array_lower_bound(&all, cause, number + 1) - first;
	return *count ? all.items + first : NULL;
}

static struct error *via_table(const struct explanation *explanation, uint32_t via,
			       struct table **out)
{
	static const struct column columns[] = {
		{ "wait", "wait" },
		{ "object", "object" },
		{ "thread", "thread" },
		{ "stack", "stack" },
	};
	AUTO_ARRAY ARRAY(uint32_t) chain = { 0 };

	for (uint32_t depth = via ? hop_at(&explanation->hops, via)->depth : 0; via;
	     via = hop_at(&explanation->hops, via)->previous)
		if (hop_at(&explanation->hops, via)->depth <= HOPS_LISTED / 2 ||
		    depth - hop_at(&explanation->hops, via)->depth < HOPS_LISTED / 2)
			TRY_ALLOC(array_push(&chain, via));
	TRY(TABLE_NEW(columns, out));
	while (chain.count) {
		const struct hop *hop = hop_at(&explanation->hops, chain.items[--chain.count]);

		TRY(TABLE_ADD(*out, text_cell(wait_kind_name(hop->wait)), text_cell(hop->object),
			      CELL(THREAD, hop->thread), CELL(STACK, hop->stack)));
	}
	return NULL;
}

static struct error *ahead_table(const struct explanation *explanation, const struct cause *cause,
				 struct table **out)
{
	static const struct column columns[] = { { "thread", "thread" }, { "ns", "time" } };
	size_t count;
	const struct blame *blames = cause_blames(explanation, cause, &count);

	TRY(TABLE_NEW(columns, out));
	for (size_t i = 0; i < count; i++)
		if (blames[i].thread)
			TRY(TABLE_ADD(*out, CELL(THREAD, blames[i].thread),
				      CELL(NS, blames[i].ns)));
	return NULL;
}

struct error *causes_table(const struct explanation *explanation, struct table **out)
{
	static const struct column columns[] = {
		{ "kind", "kind" },	{ "ns", "time" },	 { "inferred_ns", NULL },
		{ "thread", "thread" }, { "wait", "wait" },	 { "object", "on" },
		{ "waker", "waker" },	{ "ahead", NULL },	 { "stack", "stack" },
		{ "via", NULL },	{ "via_omitted", NULL },
	};

	TRY(TABLE_NEW(columns, out));
	for (size_t i = 0; i < explanation->causes.count; i++) {
		const struct cause *cause = cause_at(explanation, i);
		uint32_t depth = cause->via ? hop_at(&explanation->hops, cause->via)->depth : 0;
		AUTO(table) *via = NULL;
		AUTO(table) *ahead = NULL;

		TRY(via_table(explanation, cause->via, &via));
		if (cause->kind == CAUSE_RUNQUEUE)
			TRY(ahead_table(explanation, cause, &ahead));
		TRY(TABLE_ADD(*out, text_cell(cause_kind_name(cause->kind)), CELL(NS, cause->ns),
			      CELL(NS, cause->inferred_ns), CELL(THREAD, cause->thread),
			      text_cell(cause->is_blocked ? wait_kind_name(cause->wait) : NULL),
			      text_cell(cause->object), CELL_IF_KNOWN(THREAD, cause->waker),
			      TABLE_CELL(&ahead), CELL(STACK, cause->stack), TABLE_CELL(&via),
			      CELL(COUNT, depth - MIN(depth, HOPS_LISTED))));
	}
	return NULL;
}

struct error *causes_profile(const struct explanation *explanation, struct profile *profile)
{
	for (size_t i = 0; i < explanation->causes.count; i++) {
		const struct cause *cause = cause_at(explanation, i);

		TRY(profile_add(profile,
				(struct profile_entry){ cause->kind == CAUSE_CPU ?
								NULL :
								cause_kind_name(cause->kind),
							cause->thread, cause->stack, cause->ns }));
	}
	profile_sort(profile);
	return NULL;
}

void explanation_free(struct explanation *explanation)
{
	set_free(&explanation->causes);
	set_free(&explanation->hops);
	set_free(&explanation->blames);
}
