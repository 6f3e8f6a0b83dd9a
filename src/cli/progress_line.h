/* One line of progress on standard error, if that is a terminal and the work takes a while. */
#pragma once
#include "export/progress.h"

#include <stdbool.h>
#include <stdio.h>

struct progress_line {
	struct progress progress;
	uint64_t due_ns;
	bool is_shown;
};

/* NULL if nothing is to be shown. `result`, unless NULL, is written meanwhile. */
struct progress *progress_line_start(struct progress_line *line, FILE *result);

/* Wipes the line. A zeroed one needs nothing. */
void progress_line_end(struct progress_line *line);
