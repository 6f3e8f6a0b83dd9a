#include "cli/progress_line.h"

#include "base/cleanup.h"
#include "base/units.h"

#include <inttypes.h>

enum {
	QUIET_NS = 300000000,
	INTERVAL_NS = 100000000,
	LINE_COLUMNS = 59 /* spaces wipe the line, since a dumb terminal has no escape for that */
};

static void show(void *context, const char *stage, uint64_t done, uint64_t total)
{
	struct progress_line *line = context;
	uint64_t now_ns = monotonic_ns();
	char text[LINE_COLUMNS + 1];

	if (now_ns < line->due_ns)
		return;
	if (total)
		snprintf(text, sizeof(text), "wallpath: %s, %" PRIu64 "%%", stage,
			 MIN(done * 100 / total, 100));
	else if (done)
		snprintf(text, sizeof(text), "wallpath: %s, %" PRIu64 " so far", stage, done);
	else
		snprintf(text, sizeof(text), "wallpath: %s", stage);
	fprintf(stderr, "\r%-*s", LINE_COLUMNS, text);
	line->due_ns = now_ns + INTERVAL_NS;
	line->is_shown = true;
}

struct progress *progress_line_start(struct progress_line *line, FILE *result)
{
	*line = (struct progress_line){ { show, line }, monotonic_ns() + QUIET_NS };
	return isatty(STDERR_FILENO) && !(result && isatty(fileno(result))) ? &line->progress :
									      NULL;
}

void progress_line_end(struct progress_line *line)
{
	if (line->is_shown)
		fprintf(stderr, "\r%*s\r", LINE_COLUMNS, "");
	line->is_shown = false;
}
