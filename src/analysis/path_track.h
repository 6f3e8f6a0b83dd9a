/* The critical path as one track that crosses threads. */
#pragma once
#include "analysis/subject.h"
#include "analysis/tracks.h"

/*
 * The slices come latest first and cover the subject's time exactly. A slice's kind is its cause's,
 * and its name is the kind of wait. An arrow stands wherever the path changes threads: "wake",
 * "create", "exec", or "wait" where a thread begins to wait for one that is busy already.
 */
struct error *path_track(const struct model *model, const struct subject *subject,
			 const struct track_sink *sink);
