#include "analysis/views.h"

#include "base/text.h"

extern const struct view path_view;
extern const struct view states_view;
extern const struct view cpu_view;
extern const struct view counters_view;
extern const struct view waits_view;
extern const struct view runqueue_view;
extern const struct view locks_view;
extern const struct view spans_view;
extern const struct view syscalls_view;

const struct view *const views[] = {
	&path_view,  &states_view,   &cpu_view,	  &waits_view,	  &runqueue_view,
	&locks_view, &syscalls_view, &spans_view, &counters_view, NULL,
};

const struct view *view_find(const char *name)
{
	for (const struct view *const *view = views; *view; view++)
		if (text_equal((*view)->name, name))
			return *view;
	return NULL;
}

struct error *view_check_source(const struct view *view, const struct model *model)
{
	if (!view->source)
		return NULL;
	array_for_each(property, &model->properties)
		if (text_equal(property->key, "source") &&
		    text_equal(property->value, view->source))
			return NULL;
	return error_hint(
		error_new("the recording was made without --%s", view->source),
		"try: sudo wallpath record --%s -- COMMAND, or sudo wallpath report %s -- COMMAND",
		view->source, view->name);
}
