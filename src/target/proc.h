/* Reading /proc, which may belong to an outer pid namespace and so number processes differently. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The name of a process's or thread's folder in /proc, or 0 if it has none. */
pid_t proc_number(pid_t pid);

struct proc_status {
	bool is_leader, is_zombie;
	long threads;
};

/* False if there is no such thread. */
bool proc_status(pid_t tid, struct proc_status *out);

/* Whether this process holds a capability, such as CAP_BPF. */
bool has_capability(int capability);

/* What to subtract from this process's CLOCK_MONOTONIC to get the root time namespace's. */
int64_t time_namespace_offset_ns(void);

/* The same for the children of the process with this number in /proc. */
int64_t time_namespace_offset_of(pid_t number);
