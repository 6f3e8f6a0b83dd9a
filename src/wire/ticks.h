/*
 * The CPU's time-stamp counter, as a clock for events. Reading it takes a third of the time that
 * clock_gettime() does, which would be most of an event's cost. The reader notes both clocks at
 * each drain, and places events between those notes.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum {
	TICK_NOTES = 16
};

struct tick_note {
	uint64_t ticks, ns;
	double ns_per_tick; /* since the note before */
};

struct tick_scale {
	struct tick_note notes[TICK_NOTES]; /* the latest first; the last is the very first */
	uint32_t count;
};

/* The CPU may read it before earlier instructions are done. */
static inline uint64_t ticks_now(void)
{
	return __builtin_ia32_rdtsc();
}

static inline uint64_t ticks_now_in_order(void)
{
	__builtin_ia32_lfence();
	return __builtin_ia32_rdtsc();
}

/* Whether the kernel keeps its own time by the counter, and so has found that all CPUs agree. */
bool ticks_are_reliable(void);

/* Notes the counter, and this process's CLOCK_MONOTONIC less `offset_ns`. */
void tick_scale_note_now(struct tick_scale *scale, int64_t offset_ns);
void tick_scale_note(struct tick_scale *scale, uint64_t ticks, uint64_t ns);

/* INT64_MAX if it is after the latest note. The scale must have one. */
static inline int64_t tick_scale_ns(const struct tick_scale *scale, uint64_t ticks)
{
	const struct tick_note *after = scale->notes, *first = &scale->notes[scale->count - 1];

	if (ticks > after->ticks)
		return INT64_MAX;
	while (after != first && after[1].ticks >= ticks)
		after++;
	if (after == first)
		return (int64_t)first->ns;
	return (int64_t)after->ns -
	       (int64_t)((double)(int64_t)(after->ticks - ticks) * after->ns_per_tick);
}
