/* Where the capture side sends its events. */
#pragma once
#include "base/error.h"
#include "wire/schema.h"

struct event_sink {
	struct error *(*accept)(struct event_sink *sink, const struct event *event);
	/* For events that cannot be in time order with the kernel's, which are stream 0. */
	struct error *(*accept_in)(struct event_sink *sink, uint32_t stream,
				   const struct event *event);
	/* Tells the user, and the recording, of something that it will lack. Frees `problem`. */
	struct error *(*caution)(struct event_sink *sink, uint64_t time_ns, struct error *problem);
};

#define EMIT(sink, ...) ((sink)->accept((sink), &EVENT(__VA_ARGS__)))
