/* What changed between two recordings, in words. */
#pragma once
#include "analysis/diff.h"
#include "export/screen.h"

/* `names` are the recordings' files. */
struct error *text_write_diff(const struct screen *screen, const struct diff *diff,
			      const char *const names[SIDES], size_t most_rows);
