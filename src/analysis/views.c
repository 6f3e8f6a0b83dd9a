#include "analysis/views.h"

#include "base/text.h"

extern const struct view path_view;
extern const struct view states_view;
extern const struct view cpu_view;
extern const struct view waits_view;

const struct view *const views[] = {
	&path_view, &states_view, &cpu_view, &waits_view, NULL,
};

const struct view *view_find(const char *name)
{
	for (const struct view *const *view = views; *view; view++)
		if (text_equal((*view)->name, name))
			return *view;
	return NULL;
}
