#include "trail.h"

struct trail {
	struct scene *scene;
	const struct model *model;
	struct step earliest; /* so far */
	const char *text, *after_earliest;
};

static double in_ms(uint64_t ns)
{
	return (double)ns / 1e6;
}

static struct error *spell(void *context, const struct step *step)
{
	struct trail *trail = context;
	struct step *earliest = &trail->earliest;

	assert_int_equal(step->to_ns, earliest->from_ns);
	if (step->thread != earliest->thread || step->kind != earliest->kind) {
		*earliest = *step;
		trail->after_earliest = trail->text;
	}
	earliest->from_ns = step->from_ns;
	trail->text = scene_text(
		trail->scene, "%s %s %g-%g%s%s", model_thread(trail->model, step->thread)->name,
		cause_kind_name(step->kind), in_ms(earliest->from_ns), in_ms(earliest->to_ns),
		*trail->after_earliest ? ", " : "", trail->after_earliest);
	return NULL;
}

const char *trail_of(struct scene *scene, const struct model *model, struct subject_options options)
{
	CLEANUP(set_free) struct set hops = EMPTY_HOPS;
	struct subject subject;

	assert_ok(subject_choose(model, &options, &subject));

	struct trail trail = { scene, model, { .from_ns = subject.to_ns }, "", "" };

	assert_ok(path_walk(model, &subject, &hops, (struct step_handler){ spell, &trail }));
	return trail.text;
}

const char *cause_text(struct scene *scene, const struct explanation *explanation, size_t index)
{
	assert_true(index < explanation->causes.count);

	const struct model *model = explanation->model;
	const struct cause *cause = cause_at(explanation, index);
	const char *text =
		scene_text(scene, "%s %s %g%s%s", model_thread(model, cause->thread)->name,
			   cause_kind_name(cause->kind), in_ms(cause->ns), cause->stack ? " " : "",
			   scene_spell(scene, cause->stack));

	for (uint32_t via = cause->via; via;) {
		const struct hop *hop = hop_at(&explanation->hops, via);

		text = scene_text(scene, "%s %s > %s", model_thread(model, hop->thread)->name,
				  wait_kind_name(hop->wait), text);
		via = hop->previous;
	}
	return text;
}
