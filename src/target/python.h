/* Tells BPF which processes run CPython, and reports their GILs. */
#pragma once
#include "base/map.h"
#include "symbols/cpython.h"
#include "target/abi.h"
#include "target/sink.h"

#include <sys/types.h>

/* One process's interpreter. Zero if it has none that can be read. */
struct interpreter {
	struct cpython cpython; /* with the process's addresses */
	uint64_t gil;		/* as last reported */
	uint32_t holder;
	struct map threads; /* their ids, by pthread_t */
};

/* `map_fd` is BPF's map of Python processes. False if there is no room in it. */
bool interpreter_start(struct interpreter *interpreter, int map_fd, pid_t pid,
		       const struct cpython *cpython, uint64_t bias);

/* Leaves it zero. */
void interpreter_end(struct interpreter *interpreter, int map_fd, pid_t pid);

/* Emits what is new in a record of `thread`. */
struct error *interpreter_observe(struct interpreter *interpreter, struct event_sink *sink,
				  const struct python_header *header, uint32_t thread,
				  uint64_t time_ns);
