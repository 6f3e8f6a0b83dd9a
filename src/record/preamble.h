/* The events that open a recording: what is recorded, and on which machine. */
#pragma once
#include "target/sink.h"
#include "target/spec.h"

struct error *emit_preamble(struct event_sink *sink, uint64_t time_ns,
			    const struct target_spec *spec, pid_t command_pid, uint32_t sample_hz);

struct error *emit_property(struct event_sink *sink, uint64_t time_ns, const char *key,
			    const char *value);
