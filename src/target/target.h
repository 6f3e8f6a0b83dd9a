/* What all collectors share: the target filter, the rings, the threads' mappings and their stacks.
 */
#pragma once
#include "target/buffers.h"
#include "target/loader.h"
#include "target/threads.h"

#include <pthread.h>

/* Receives the records that a collector's own BPF programs write. */
struct record_handler {
	struct error *(*handle)(void *context, const struct record_header *record,
				uint64_t time_ns);
	void *context;
};

struct target {
	struct event_sink *sink;
	struct loader loader;
	struct threads threads;
	struct record_handler handlers[SOURCES];
	int64_t clock_offset_ns; /* of the recorder's time namespace */
	uint64_t drained_ns;	 /* every record up to this time has been handled */

	/* Private. */
	const struct target_spec *spec;
	struct maps_bpf *shared;
	struct target_bpf *bpf;
	pthread_t loading;
	bool is_loading;
	struct links links;
	struct buffers *buffers;
	struct namer *namer;
	struct space *command_space;
	uint64_t latest_ns, stop_ns;
	uint64_t reported[LOSS_KINDS];
};

/* Creates the maps and rings for collectors. `spec` and `sink` must outlive the target. */
struct error *target_open(const struct target_spec *spec, const char *btf_path,
			  uint64_t rings_budget_bytes, struct event_sink *sink,
			  struct target **out);

/* Waits for the target's own programs, which load while the collectors' do. Records nothing yet. */
struct error *target_attach(struct target *target);

/* The root time namespace's CLOCK_MONOTONIC, which all events use. */
uint64_t target_now_ns(const struct target *target);

/* Starts to record: a command's process from its next exec, or whatever else the spec names. */
struct error *target_begin(struct target *target, pid_t command_pid);

/* Readable when target_drain() should not wait for its timer. */
int target_fd(const struct target *target);

/* Emits what has happened so far. Call it this often, so that no long wait goes without a stack. */
struct error *target_drain(struct target *target);
enum {
	TARGET_DRAIN_INTERVAL_MS = 6
};

/* Runs an iterator over one thread, or over all if `tid` is 0. */
struct error *visit_tasks(const struct bpf_program *program, pid_t tid);

/* Emits the losses since the last call. */
struct error *target_report_losses(struct target *target);

/* Whether all the processes or threads that the user named have ended. */
bool target_has_ended(const struct target *target);

/* Ends the capture now, and emits the stacks of the threads that are still waiting. */
struct error *target_finish(struct target *target, enum stop_reason reason);

/* Waits until every frame has its names. It may be slow, so close the collectors first. */
struct error *target_emit_last_names(struct target *target);

void target_free(struct target *target);
DEFINE_AUTO(target, target_free)
