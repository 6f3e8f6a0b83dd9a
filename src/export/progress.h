/* How far a long export has come. Only the command line shows it; NULL stands for no one. */
#pragma once
#include <stdint.h>

struct progress {
	/* `total` is 0 if it is unknown. */
	void (*show)(void *context, const char *stage, uint64_t done, uint64_t total);
	void *context;
	const char *stage;
	uint64_t done, total;
};

/* `stage` reads as "writing events", and must stay valid until the next. */
static inline void progress_begin(struct progress *progress, const char *stage, uint64_t total)
{
	if (!progress)
		return;
	progress->stage = stage;
	progress->done = 0;
	progress->total = total;
	progress->show(progress->context, stage, 0, total);
}

/* Cheap enough to call for every row. */
static inline void progress_step(struct progress *progress)
{
	if (progress && ++progress->done % 4096 == 0)
		progress->show(progress->context, progress->stage, progress->done, progress->total);
}
