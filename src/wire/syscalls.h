/* The names of x86's syscalls, from the kernel headers that wallpath was built with. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* NULL for a number that the table lacks. `is_compat` chooses i386's table over x86-64's. */
const char *syscall_known_name(bool is_compat, int32_t number);

struct syscall_name {
	char text[48];
};

/* The same, but a number that the table lacks is "syscall_N". */
struct syscall_name syscall_name(bool is_compat, int32_t number);
