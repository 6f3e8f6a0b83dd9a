#include "analysis/span_checks.h"

#include "analysis/subject.h"
#include "base/units.h"

struct finding {
	const struct span_fault *fault;
	const char *what;
	const char *excuse; /* why it may be no fault in this recording, or NULL */
};

static const char *describe(const struct model *model, struct strings *texts,
			    const struct finding *finding)
{
	const struct span_fault *fault = finding->fault;
	const char *name =
		fault->mark ?
			label_at(&model->spans, mark_at(&model->spans, fault->mark)->label)->name :
			"a span";

	return strings_format(
		texts, "%s: %s, first %s in %s at %s%s%s", finding->what,
		format_count(fault->count).text, name, model_thread(model, fault->thread)->name,
		format_duration(fault->time_ns - MIN(fault->time_ns, recording_origin_ns(model)))
			.text,
		finding->excuse ? "; " : "", finding->excuse ? finding->excuse : "");
}

/* Shows the first finding that has no excuse or, failing that, the first that has. */
static struct error *add_check(const struct model *model, struct table *checks, const char *name,
			       const char *all_well, const struct finding *findings, bool *passed)
{
	const struct finding *shown = NULL;

	for (; findings->fault; findings++)
		if (findings->fault->count && (!shown || (shown->excuse && !findings->excuse)))
			shown = findings;

	const char *detail = shown ? describe(model, &checks->texts, shown) : all_well;
	bool is_ok = !shown || shown->excuse;

	TRY_ALLOC(detail);
	*passed &= is_ok;
	return TABLE_ADD(checks, text_cell(name), CELL(BOOL, is_ok), text_cell(detail));
}

static const char *excuse_for_absence(const struct model *model)
{
	if (model->quality.events_lost)
		return "events were lost";
	if (model->target != TARGET_COMMAND && model->target != TARGET_LIBRARY)
		return "the recording began later";
	/* A child inherits ids and open spans from its parent. */
	return model->spans.is_deterministic.count > 1 ? "they may be from before a fork" : NULL;
}

static bool outlived_recording(const struct model *model, const struct mark *span)
{
	const struct thread *thread = model_thread(model, span->thread);

	if (model->quality.cut_short)
		return true;
	if (model->target == TARGET_LIBRARY)
		return false;
	/* Another thread may yet end a detached span. */
	return !(span->is_detached ? model_thread(model, thread->process) : thread)->has_ended;
}

struct error *check_spans(const struct model *model, struct table *checks, bool *passed)
{
	const struct spans *spans = &model->spans;
	const char *absence = excuse_for_absence(model);
	struct span_fault abandoned = { 0 }, under_way = { 0 };

	if (!spans->events)
		return NULL;
	array_for_each(mark, &spans->marks)
		if (mark->kind == MARK_SPAN && !mark->end_thread)
			span_fault_add(outlived_recording(model, mark) ? &under_way : &abandoned,
				       mark->time_ns, mark->thread, mark_number(spans, mark));
	TRY(add_check(model, checks, "sequence", "the numbers rise",
		      (struct finding[]){ { &spans->falling_sequence, "numbers that do not rise" },
					  { 0 } },
		      passed));
	TRY(add_check(
		model, checks, "causes",
		spans->causes ? "each comes before its effect" : "none is stated",
		(struct finding[]){ { &spans->late_cause, "effects before their causes" },
				    { &spans->absent_cause, "effects of absent causes", absence },
				    { 0 } },
		passed));
	return add_check(
		model, checks, "spans", "each one closes",
		(struct finding[]){
			{ &abandoned, "never closed", model->quality.events_lost ? absence : NULL },
			{ &spans->end_without_begin, "ends with no open span", absence },
			{ &under_way, "still open", "the recording ended first" },
			{ 0 } },
		passed);
}
