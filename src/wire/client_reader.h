/*
 * Drains one program's rings into events. The memory is untrusted and may change at any moment:
 * each value is copied before it is checked, and a drain reads no more than the rings can hold.
 */
#pragma once
#include "wire/client.h"
#include "wire/schema.h"
#include "wire/ticks.h"

/*
 * A thread can be held up between reading the clock and publishing its event, so no one stream can
 * take all events at their true times. Each drain is merged by time, and goes to the first stream
 * that has nothing later. Definitions have a stream below those, and the time of the start.
 */
enum {
	CLIENT_DEFINITIONS_STREAM = 1,
	CLIENT_FIRST_STREAM = 2,
	CLIENT_STREAMS = 256,
};

/* One for a recording. */
struct client_output {
	/* False stops the drain. */
	bool (*accept)(struct client_output *output, uint32_t stream, const struct event *event);
	uint64_t start_ns;
	uint64_t last_source, last_label;
	uint64_t stream_ns[CLIENT_STREAMS];
};

struct client_cursor;

struct client_reader {
	struct client_output *output;
	struct client_memory *memory;
	size_t size_bytes;
	int64_t clock_offset_ns; /* the program's clock less the recording's */
	int64_t own_offset_ns;	 /* the same for the reader's */
	uint64_t origin_ns, realtime_ns;
	/* The id of the thread that calls itself `tid`, or 0 to leave its events out. */
	uint64_t (*identify)(struct client_reader *reader, uint32_t tid, struct wire_text name,
			     uint32_t stream, uint64_t time_ns);

	/* Private. */
	uint64_t source, dropped, lost;
	uint32_t session, cursor_count;
	bool counts_ticks;
	struct tick_scale scale;
	struct client_cursor *cursors, **heap;
	uint64_t *labels; /* the recording's id for each of the program's */
};

/* Turns the program's events on. The fields above "Private" must be set. False on failure. */
bool client_reader_begin(struct client_reader *reader, const struct client_settings *overrides);

/* Emits the events up to `until_ns`, and any losses. False if memory or the output failed. */
bool client_reader_drain(struct client_reader *reader, uint64_t until_ns);

/* Turns the program's events off, and frees what the reader holds. It does not unmap. */
void client_reader_end(struct client_reader *reader);
