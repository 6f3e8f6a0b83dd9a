#include "base/intern.h"

#include "base/cleanup.h"

#include <stdarg.h>

const char *strings_add_sized(struct strings *pool, const char *text, size_t size)
{
	if (!size)
		text = ""; /* an absent text may be NULL */
	size = strnlen(text, size);

	uint64_t key = hash_bytes(text, size);
	const char *known;

	/* Texts whose hashes collide take the following keys. */
	for (; (known = map_get_pointer(&pool->by_hash, key)); key++)
		if (strncmp(known, text, size) == 0 && !known[size])
			return known;

	char *copy = strndup(text, size);

	if (copy && map_put_pointer(&pool->by_hash, key, copy))
		return copy;
	free(copy);
	return NULL;
}

const char *strings_format(struct strings *pool, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	int size = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (size < 0)
		return NULL;

	const char *interned = strings_add(pool, text);

	free(text);
	return interned;
}

void strings_free(struct strings *pool)
{
	map_for_each(slot, &pool->by_hash)
		free(slot->pointer);
	map_free(&pool->by_hash);
}
