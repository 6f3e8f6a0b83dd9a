#include "wire/ticks.h"

#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

bool ticks_are_reliable(void)
{
	int fd = open("/sys/devices/system/clocksource/clocksource0/current_clocksource",
		      O_RDONLY | O_CLOEXEC);
	char name[8] = "";
	bool is_tsc = fd >= 0 && read(fd, name, sizeof(name) - 1) > 0 && strcmp(name, "tsc\n") == 0;

	if (fd >= 0)
		close(fd);
	return is_tsc;
}

static void set_rate(struct tick_note *note)
{
	note->ns_per_tick = (double)(note->ns - note[1].ns) / (double)(note->ticks - note[1].ticks);
}

void tick_scale_note(struct tick_scale *scale, uint64_t ticks, uint64_t ns)
{
	struct tick_note *notes = scale->notes;
	bool is_full = scale->count == TICK_NOTES;

	/* The counter may start again after a suspend. */
	if (scale->count && (ticks <= notes[0].ticks || ns < notes[0].ns))
		scale->count = is_full = 0;
	memmove(notes + 1, notes, (is_full ? TICK_NOTES - 2 : scale->count++) * sizeof(*notes));
	notes[0] = (struct tick_note){ ticks, ns };
	if (scale->count > 1)
		set_rate(notes);
	if (is_full)
		set_rate(&notes[TICK_NOTES - 2]);
}

/* An interrupt may come between the two readings, so the closest of three pairs is kept. */
void tick_scale_note_now(struct tick_scale *scale, int64_t offset_ns)
{
	uint64_t least = UINT64_MAX, ticks = 0, ns = 0;

	for (int i = 0; i < 3; i++) {
		struct timespec now;
		uint64_t before = ticks_now_in_order();

		clock_gettime(CLOCK_MONOTONIC, &now);

		uint64_t spent = ticks_now_in_order() - before;

		if (spent <= least) {
			least = spent;
			ticks = before + spent / 2;
			ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
		}
	}
	tick_scale_note(scale, ticks, ns - (uint64_t)offset_ns);
}
