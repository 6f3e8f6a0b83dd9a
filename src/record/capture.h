/* A target with its collectors running. */
#pragma once
#include "collect/collector.h"

struct running_collector {
	const struct collector *collector;
	void *state;
	struct error *failure; /* why an optional one is not running */
};

struct capture {
	struct target *target;
	ARRAY(struct running_collector) collectors;
};

struct error *capture_open(struct capture *capture, const struct target_spec *spec,
			   const char *btf_path, const struct collect_options *options,
			   struct event_sink *sink);

/* Emits which of the sources on request are running, and the collectors' settings. */
struct error *capture_describe(struct capture *capture, uint64_t time_ns);

/* Starts the collectors that wait for it, and then the target. */
struct error *capture_begin(struct capture *capture, pid_t command_pid);

/* Emits what has happened so far. Call it every TARGET_DRAIN_INTERVAL_MS. */
struct error *capture_drain(struct capture *capture);

/* Stops the collectors, and emits the last events. */
struct error *capture_finish(struct capture *capture, enum stop_reason reason);

/* Leaves nothing in the kernel. May be called twice. */
void capture_close(struct capture *capture);
