/* A recording's events one by one, with spans' labels, for what needs no model. */
#pragma once
#include "base/intern.h"
#include "model/spans.h"
#include "store/reader.h"

/* A zeroed log may be closed. */
struct event_log {
	struct store_reader *reader;
	uint64_t start_ns; /* of the first event */
	bool has_begun, has_loss;
	struct strings texts;
	struct map scopes, names;
};

struct error *event_log_open(struct event_log *log, const char *path);

/* As store_next(). */
struct error *event_log_next(struct event_log *log, const struct event **event);

/* Of a span event. The texts are the log's, and empty if it has no label. */
struct span_label event_log_label(const struct event_log *log, const struct event *event);

void event_log_close(struct event_log *log);
