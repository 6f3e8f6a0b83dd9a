/* The tracks of all views, cut down to what a page can hold and draw. */
#pragma once
#include "analysis/story.h"
#include "export/formats.h"
#include "export/html/page.h"

/* It covers the time of the story's subject, and leaves out a view whose tracks fail. */
struct error *page_write_timeline(struct page *page, const struct export_request *request,
				  const struct view *const *list, const struct story *story);

/* Passes on a lack of memory. Any other failure means that the recording lacks a view's source. */
struct error *unless_missing(struct error *err);
