/* The parts of the view of spans that other files share. */
#pragma once
#include "analysis/span_choice.h"
#include "analysis/views.h"

/* A row for each. */
struct error *timed_spans_table(const struct model *model, const struct timed_span *spans,
				size_t count, struct table **out);

/* A track for each depth of each thread's spans, and for each counter and kind of epoch. */
struct error *span_tracks(const struct model *model, const struct view_options *options,
			  const struct track_sink *sink);
