/*
 * Interned strings: equal texts share one pointer, so they compare with ==. The pool owns them,
 * and they stay where they are until it is freed. A zeroed pool is empty.
 */
#pragma once
#include "base/map.h"

struct strings {
	struct map by_hash;
};

/* The text ends at `size` or at its first NUL. NULL without memory. */
const char *strings_add_sized(struct strings *pool, const char *text, size_t size);

static inline const char *strings_add(struct strings *pool, const char *text)
{
	return strings_add_sized(pool, text, strlen(text));
}

__attribute__((format(printf, 2, 3))) const char *strings_format(struct strings *pool,
								 const char *format, ...);

void strings_free(struct strings *pool);
