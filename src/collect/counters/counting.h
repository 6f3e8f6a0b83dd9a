/* Counts events on a target through perf_event_open. It needs no BPF. */
#pragma once
#include "collect/counters/events.h"
#include "target/sink.h"
#include "target/spec.h"

struct counting;

/* Checks the events and the target, and counts nothing yet. `spec` must outlive the result. */
struct error *counting_new(const struct target_spec *spec, const char *events,
			   struct counting **out);

/* Opens the counters. A command's start at its exec, and the others at once. */
struct error *counting_open(struct counting *counting, pid_t command_pid);

/* Begins the first interval. */
void counting_start(struct counting *counting, uint64_t now_ns);

/* Ends an interval at `now_ns`, with a `perf_count` event at `time_ns` for each target and event.
 */
struct error *counting_read(struct counting *counting, uint64_t now_ns, struct event_sink *sink,
			    uint64_t time_ns);

void counting_free(struct counting *counting);
DEFINE_AUTO(counting, counting_free)
