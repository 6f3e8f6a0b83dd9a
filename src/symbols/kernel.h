/* Names for kernel addresses. */
#pragma once
#include "base/error.h"

#include <stdint.h>

struct kernel_names;

/* Reads a file in the form of /proc/kallsyms. Fails if it hides the addresses. */
struct error *kernel_names_load(const char *path, struct kernel_names **out);

/* The function around `address`, or NULL. The table owns the text. */
const char *kernel_names_lookup(const struct kernel_names *names, uint64_t address);

void kernel_names_free(struct kernel_names *names);
