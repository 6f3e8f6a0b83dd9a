#include "wire/syscalls.h"

#include <stdio.h>

static const char *const native[] = {
#include "syscalls_64.inc"
};

static const char *const compat[] = {
#include "syscalls_32.inc"
};

const char *syscall_known_name(bool is_compat, int32_t number)
{
	size_t count = (is_compat ? sizeof(compat) : sizeof(native)) / sizeof(const char *);

	if (number < 0 || (size_t)number >= count)
		return NULL;
	return is_compat ? compat[number] : native[number];
}

struct syscall_name syscall_name(bool is_compat, int32_t number)
{
	const char *known = syscall_known_name(is_compat, number);
	struct syscall_name name;

	if (known)
		snprintf(name.text, sizeof(name.text), "%s", known);
	else
		snprintf(name.text, sizeof(name.text), "syscall_%d", number);
	return name;
}
