/* Pages that hold all they need in one file. Nothing is written unless the whole page can be. */
#pragma once
#include "analysis/diff.h"
#include "export/formats.h"

/* The answer, the timeline, and every view in `list`, which ends with NULL. */
struct error *html_write_report(const struct export_request *request,
				const struct view *const *list, FILE *out);

/* `names` are the recordings' files. */
struct error *html_write_diff(FILE *out, struct diff *diff, const char *const names[SIDES]);
