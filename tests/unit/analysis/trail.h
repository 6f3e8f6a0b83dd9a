/* A scene's critical path and causes as text, so that a test can state them whole. */
#pragma once
#include "analysis/causes.h"
#include "scene.h"

/* "app cpu 0-2, worker timer 2-10": earliest first, with like steps in a row joined. */
const char *trail_of(struct scene *scene, const struct model *model,
		     struct subject_options options);

/* Ends the scene, and checks the path of the subject that wallpath chooses. */
#define assert_path(scene, end, expected) \
	assert_string_equal(              \
		trail_of(scene, scene_model(scene, end), (struct subject_options){ 0 }), expected)

/* "app mutex > worker pipe > child cpu 8 main;crunch", with the time in milliseconds. */
const char *cause_text(struct scene *scene, const struct explanation *explanation, size_t index);

#define EXPLAIN(variable, model)                                       \
	CLEANUP(explanation_free) struct explanation variable = { 0 }; \
	assert_ok(explain(model, &(struct subject_options){ 0 }, &(variable)))
