/* Between the files that write a Perfetto trace. tests/consumers/perfetto.proto spells it out. */
#pragma once
#include "export/formats.h"
#include "export/protobuf.h"

/* clang-format off */
enum {
	TRACE_PACKET = 1,
	PACKET_FTRACE = 1, PACKET_PROCESS_TREE = 2, PACKET_CLOCKS = 6, PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE = 10, PACKET_TRACK_EVENT = 11, PACKET_INTERNED = 12, PACKET_FLAGS = 13,
	PACKET_SYSTEM_INFO = 45, PACKET_DEFAULTS = 59, PACKET_TRACK = 60, PACKET_SAMPLE = 66,
	SEQUENCE_CLEARS_STATE = 1, SEQUENCE_NEEDS_STATE = 2,
};
/* clang-format on */

struct trace {
	const struct export_request *request;
	const struct model *model;
	FILE *out;
	struct protobuf buffer;
	size_t packet; /* where the open one starts */
	/* What has been interned. */
	struct set binaries, texts, frames, stacks;
};

/* Opens a packet in `buffer`. One with no time of its own takes 0. */
void packet_begin(struct trace *trace, uint64_t time_ns);
struct error *packet_end(struct trace *trace);

/* Defines a stack in the open packet, unless that was done before. Its id is its number. */
struct error *packet_intern_stack(struct trace *trace, uint32_t stack);

/* The scheduler's events, as ftrace would have recorded them. */
struct error *perfetto_write_schedule(struct trace *trace);

/* The tracks of every view. */
struct error *perfetto_write_tracks(struct trace *trace);

/* Perfetto knows a thread only by its tid. */
static inline bool trace_takes_thread(const struct trace *trace, const struct thread *thread)
{
	return thread->tid && filter_takes_thread(&trace->request->options.filter, thread);
}
