/* Asks the kernel which events it will count, and puts its refusals into words. */
#pragma once
#include "collect/counters/events.h"

#include <sys/types.h>

/* What one descriptor counts on. */
struct place {
	pid_t pid; /* or a cgroup's descriptor, or -1 for every task */
	int cpu;   /* or -1 for wherever the task runs */
	bool is_cgroup;
	bool awaits_exec;
};

/*
 * Opens the list's event number `index`. `fds` has the descriptors of the earlier events at this
 * place, or -1, so that it can join its group. -1 with errno set.
 */
int event_open(const struct event_list *list, size_t index, struct place place, const int *fds);

/* Whether a CPU is in a list such as "0-3,8". NULL holds them all. */
bool cpu_list_has(const char *cpus, int cpu);

/* Sets each event's status and note. Without privileges, events are narrowed to user space. */
struct error *event_list_probe(struct event_list *list);

/* kernel.perf_event_paranoid */
int paranoia_level(void);

/* For `doctor`: each says why such events cannot be counted in full, if they cannot. */
struct error *check_software_counters(void);
struct error *check_hardware_counters(void);
