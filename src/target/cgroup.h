/* Finds a cgroup, on v1 or v2, wherever its hierarchy is mounted. */
#pragma once
#include "base/error.h"
#include "target/abi.h"

/* `name` is a cgroup's folder, or a path under the v2 mount or, failing that, a v1 mount. */
struct error *cgroup_identify(const char *name, struct target_key *key);

/* The same names, in the hierarchy that has the perf_event controller. The caller frees the path.
 */
struct error *cgroup_find_for_counters(const char *name, char **path);
