/*
 * The kernel's buffers, read in place and merged by time: the BPF rings, and perf's buffers of
 * mappings. A stack must be unwound with the mappings of its own moment.
 */
#pragma once
#include "base/cleanup.h"
#include "base/error.h"
#include "target/abi.h"

#include <linux/perf_event.h>
#include <stdint.h>

struct buffers;

struct buffer_handlers {
	struct error *(*record)(void *context, const struct record_header *record);
	struct error *(*mapping)(void *context, const struct perf_event_header *record);
	void *context;
};

/* Creates the rings that `config` asks for, and puts them in the map of rings. */
struct error *buffers_open(const struct target_config *config, int rings_map_fd,
			   struct buffers **out);

/* Readable when a buffer wants to be drained before the next timer. */
int buffers_fd(const struct buffers *buffers);

/*
 * Hands over the records up to `until_ns`, which must not be in the future. `stalled` says that it
 * stopped early, at a record that the kernel is still writing.
 */
struct error *buffers_drain(struct buffers *buffers, uint64_t until_ns,
			    const struct buffer_handlers *handlers, bool *stalled);

void buffers_free(struct buffers *buffers);
DEFINE_AUTO(buffers, buffers_free)
