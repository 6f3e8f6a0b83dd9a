/* The views of a recording. Adding one takes a file here and a line in views.c. */
#pragma once
#include "analysis/filter.h"
#include "analysis/result.h"
#include "analysis/subject.h"
#include "analysis/tracks.h"

struct view_options {
	struct subject_options subject; /* for views of the critical path */
	struct filter filter;
	bool lists_each;      /* a row for each wait or call, in place of sums */
	size_t most_rows;     /* that will be shown, so a view need build no more; 0 for all */
	const char *lock;     /* the symbol or address of the only lock to show, or NULL */
	uint32_t max_waiters; /* more than this many on one lock are a crowd; 0 for the default */
};

/* A further table of a view, such as a summary. People see it if it has a title. */
struct view_section {
	const char *key; /* at the top level of the JSON */
	struct error *(*table)(const struct model *model, const struct view_options *options,
			       struct table **out);
	bool is_record; /* it has one row, which JSON shows as an object */
	bool follows_rows;
};

enum {
	VIEW_SECTIONS_MAX = 4
};

struct view {
	const char *name;
	const char *summary;
	const char *source; /* that it needs and that is recorded only on request, or NULL */
	/* Any may be NULL. A table's rows come most important first. */
	struct error *(*table)(const struct model *model, const struct view_options *options,
			       struct table **out);
	/* Fewer and coarser rows, for people. If NULL, they get the table. */
	struct error *(*digest)(const struct model *model, const struct view_options *options,
				struct table **out);
	struct error *(*profile)(const struct model *model, const struct view_options *options,
				 struct profile *profile);
	/* One that lacks its source in the recording fails before its first track. */
	struct error *(*tracks)(const struct model *model, const struct view_options *options,
				const struct track_sink *sink);
	struct view_section sections[VIEW_SECTIONS_MAX]; /* those in use come first */
};

/* Ends with NULL. */
extern const struct view *const views[];

/* Fails if the recording was made without the view's source. */
struct error *view_check_source(const struct view *view, const struct model *model);

/* NULL if there is none of that name. */
const struct view *view_find(const char *name);
