/* The rows of a page's timeline. A thread keeps its lane across an exec. */
#pragma once
#include "analysis/causes.h"
#include "analysis/filter.h"
#include "analysis/tracks.h"
#include "export/html/page.h"

enum {
	LABEL_COLUMNS = 48
};

/* Lanes are numbered from 1. Lane 0 has the path through the threads that have none. */
struct lanes {
	struct set all;
	uint32_t *of_thread; /* the lane of its states, over which the path is drawn */
	uint32_t threads_left_out, tracks_left_out;
};

/* The threads with most of the path get lanes, and then the busiest. */
struct error *lanes_choose(const struct explanation *explanation, const struct filter *filter,
			   struct lanes *lanes);

/* Finds or adds the lane for a track of slices; 0 if it is left out. */
struct error *lanes_place(struct lanes *lanes, const struct track *track, uint32_t *lane);

void page_write_lanes(struct page *page, const struct lanes *lanes);

void lanes_free(struct lanes *lanes);
