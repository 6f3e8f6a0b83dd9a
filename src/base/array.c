#include "base/array.h"

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_bytes)
{
	size_t larger = MAX(wanted, *capacity + *capacity / 2 + 4);
	void *moved = reallocarray(items, larger, item_bytes);

	if (!moved)
		return items;
	*capacity = larger;
	return moved;
}
