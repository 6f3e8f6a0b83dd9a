/* Which syscalls to record, as the user names them. */
#pragma once
#include "base/error.h"
#include "collect/syscalls/records.h"

#include <stdint.h>

/* A zeroed selection takes every call. */
struct syscall_selection {
	bool is_by_name;
	bool has[2][SYSCALL_NUMBERS]; /* x86-64's table, then i386's */
	uint64_t min_ns, max_ns;      /* 0 for no bound */
};

/* Adds names in any case, between commas or spaces. Each is looked up in both tables. */
struct error *syscall_selection_add(struct syscall_selection *selection, const char *names);

/* Sets the bounds from --min and --max. `min_ns` counts only with `has_min`. */
void syscall_selection_bound(struct syscall_selection *selection, bool has_min, uint64_t min_ns,
			     uint64_t max_ns);

/* The names between commas; empty for every call. The caller frees it. NULL without memory. */
char *syscall_selection_names(const struct syscall_selection *selection);

void syscall_selection_configure(const struct syscall_selection *selection,
				 struct call_config *config);
