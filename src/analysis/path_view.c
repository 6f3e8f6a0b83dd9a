/* What set the subject's run time. */
#include "analysis/causes.h"
#include "analysis/path_track.h"
#include "analysis/views.h"

static struct error *path_table(const struct model *model, const struct view_options *options,
				struct table **out)
{
	CLEANUP(explanation_free) struct explanation explanation = { 0 };

	TRY(explain(model, &options->subject, &explanation));
	return causes_table(&explanation, out);
}

static struct error *path_profile(const struct model *model, const struct view_options *options,
				  struct profile *profile)
{
	CLEANUP(explanation_free) struct explanation explanation = { 0 };

	TRY(explain(model, &options->subject, &explanation));
	return causes_profile(&explanation, profile);
}

static struct error *path_tracks(const struct model *model, const struct view_options *options,
				 const struct track_sink *sink)
{
	struct subject subject;

	TRY(subject_choose(model, &options->subject, &subject));
	return path_track(model, &subject, sink);
}

const struct view path_view = {
	.name = "path",
	.summary = "every cause on the critical path",
	.table = path_table,
	.profile = path_profile,
	.tracks = path_tracks,
};
