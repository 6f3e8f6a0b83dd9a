/* Turns BPF's descriptions of files, pipes, sockets and cgroups into events. */
#pragma once
#include "target/abi.h"
#include "target/sink.h"

struct error *emit_object(struct event_sink *sink, const struct object_record *record,
			  uint64_t time_ns);
