/* A thread's life as slices of its states, with an arrow for each wake-up. */
#pragma once
#include "analysis/tracks.h"

/* The kinds of those slices. They can be compared with ==. */
extern const char state_running[], state_runnable[], state_blocked[], state_unknown[];

/*
 * The slices cover the thread's recorded life exactly, and the name of a blocked one is its kind of
 * wait. An arrow's kind is "task", "timer", "network", "block", "device" or "rcu". Begins no track.
 */
struct error *thread_states(const struct model *model, uint32_t number,
			    const struct track_sink *sink);
