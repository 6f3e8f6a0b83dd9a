/* Where the capture side sends its events. */
#pragma once
#include "base/error.h"
#include "wire/schema.h"

struct event_sink {
	struct error *(*accept)(struct event_sink *sink, const struct event *event);
};

#define EMIT(sink, ...) ((sink)->accept((sink), &EVENT(__VA_ARGS__)))
