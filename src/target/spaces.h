/* The executable mappings of each process in the target, as of the record being handled. */
#pragma once
#include "target/jit.h"
#include "target/modules.h"
#include "target/python.h"

#include <linux/perf_event.h>

struct mapping {
	struct code_region region;
	struct module *module;
};

struct space {
	pid_t pid;
	pid_t ancestors[3];
	uint32_t users;
	bool is_stale;			/* it must be read from /proc before its next use */
	ARRAY(struct mapping) mappings; /* by address */
	struct interpreter interpreter;
	struct jit *jit; /* NULL until a stack has generated code */
};

struct spaces {
	struct modules modules;
	struct map by_pid;
	uint64_t lost;			/* reports that perf dropped */
	int pythons_fd;			/* BPF's map */
	ARRAY(struct jit *) ended_jits; /* whose files are to be read a last time */
};

/* The space of a process that exists already, with one more user. */
struct error *spaces_join(struct spaces *spaces, pid_t pid, struct space **out);

/* The space of a new process. `parent` is NULL if it is outside the target. */
struct error *spaces_fork(struct spaces *spaces, struct space *parent, pid_t pid,
			  struct space **out);

void spaces_leave(struct spaces *spaces, struct space *space);

/* Reads a stale space through one of its threads, as the main one may have ended. */
struct error *spaces_refresh(struct spaces *spaces, struct space *space, pid_t tid);

/* Applies one of perf's records, if it concerns the target. */
struct error *spaces_apply(struct spaces *spaces, const struct perf_event_header *record);

/* The mapping around an address, or NULL. */
const struct mapping *space_find(const struct space *space, uint64_t address);

/* Every space must have been left. */
void spaces_free(struct spaces *spaces);
