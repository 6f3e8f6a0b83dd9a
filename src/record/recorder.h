/* Records a target into a file. */
#pragma once
#include "record/capture.h"
#include "record/supervisor.h"

struct record_options {
	struct target_spec target;
	struct collect_options collect;
	const char *output_path;
	const char *btf_path; /* or NULL */
	uint64_t duration_ns; /* 0 for no limit */
	bool as_root;
};

/* Told of what the user should know while a recording runs. */
struct record_observer {
	void (*warn)(const struct error *problem);
	void (*began)(const struct record_options *options);
};

struct record_outcome {
	int fd; /* the recording, open for reading, which the caller closes; -1 if it never began */
	uint64_t size_bytes, events, events_lost;
};

/*
 * Returns when the capture has ended, with nothing left in the kernel. The supervisor's command may
 * still be running then. If a write fails, the file keeps what came before.
 */
struct error *record(const struct record_options *options, struct supervisor *supervisor,
		     const struct record_observer *observer, struct record_outcome *outcome);
