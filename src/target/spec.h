/* What to record, as the user asked for it. */
#pragma once
#include "base/array.h"
#include "base/error.h"
#include "target/abi.h"

#include <stdint.h>

struct target_spec {
	enum target_kind kind;
	char **command;		     /* ends with NULL */
	ARRAY(pid_t) ids;	     /* pids or tids */
	ARRAY(const char *) cgroups; /* paths, or names under the cgroup mount */
};

struct target_keys {
	ARRAY(struct target_key) list;
};

/* Checks that a process or a thread exists and has not ended. */
struct error *target_check_id(enum target_kind kind, pid_t id);

/* Checks that the processes, threads or cgroups exist, and yields the keys that BPF knows them by.
 */
struct error *target_spec_resolve(const struct target_spec *spec, struct target_keys *keys);

/* "make -j2", "pid 41, 42", "cgroup /web". The caller frees it. NULL without memory. */
char *target_spec_describe(const struct target_spec *spec);

void target_spec_free(struct target_spec *spec);
