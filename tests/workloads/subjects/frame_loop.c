/*
 * A single-threaded frame loop that marks its work. Frame 5 is slow, and prints how long it took.
 * "other" changes one counter's value, and "leak" leaves a span open.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <wallpath.h>

enum {
	FRAMES = 20,
	SLOW_FRAME = 5
};

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void load(int frame)
{
	wallpath_id asked = wallpath_instant("game", "ask");
	wallpath_span span = wallpath_span_begin_with(
		"game", "load",
		&WALLPATH_DETAILS(.request = (uint64_t)frame, .causes = { asked },
				  .payload = "\0\xff", .payload_size = 2));
	uint64_t began_ns = now_ns();

	nanosleep(&(struct timespec){ .tv_nsec = frame == SLOW_FRAME ? 300000000 : 1000000 }, NULL);

	uint64_t took_ns = now_ns() - began_ns;

	wallpath_span_end(span);
	if (frame == SLOW_FRAME)
		printf("slow %" PRIu64 "\n", took_ns);
}

int main(int argc, char **argv)
{
	const char *variant = argc > 1 ? argv[1] : "";

	for (int frame = 1; frame <= FRAMES; frame++) {
		wallpath_epoch("game", "frame");
		load(frame);
		wallpath_counter("game", "sprites",
				 frame == 3 && !strcmp(variant, "other") ? -7 : frame);
	}
	wallpath_epoch("game", "frame");
	if (!strcmp(variant, "leak"))
		wallpath_span_begin("game", "save");
	return 0;
}
