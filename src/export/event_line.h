/* One stored event as a line of JSON, which depends on nothing but the recording. */
#pragma once
#include "model/event_log.h"

struct error *json_write_event(FILE *out, const struct event_log *log, const struct event *event);
