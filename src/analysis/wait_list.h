/* Single waits, each with its waker's own last wait. */
#pragma once
#include "analysis/views.h"

/* Longest first. */
struct error *wait_list_table(const struct model *model, const struct view_options *options,
			      struct table **out);
