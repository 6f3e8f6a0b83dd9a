/* Growable arrays of any type. A zeroed array is empty. Growing one moves its items. */
#pragma once
#include "base/cleanup.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define ARRAY(type)                     \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

/* `items` is an array's first member, so freeing by scope is the same as for a pointer. */
#define AUTO_ARRAY AUTO_FREE

/* Returns the larger block, or `items` with `*capacity` unchanged if there is no memory. */
void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_bytes);

/* Makes room for `total` items. False without memory. */
#define array_reserve(array, total)                                                              \
	({                                                                                       \
		size_t wanted_ = (total);                                                        \
		if (wanted_ > (array)->capacity)                                                 \
			(array)->items = array_grow((array)->items, &(array)->capacity, wanted_, \
						    sizeof(__typeof__(*(array)->items)));        \
		wanted_ <= (array)->capacity;                                                    \
	})

/* Appends a value. False without memory. */
#define array_push(array, ...)                       \
	(array_reserve(array, (array)->count + 1) && \
	 ((array)->items[(array)->count] = (__VA_ARGS__), ++(array)->count))

#define array_last(array) (&(array)->items[(array)->count - 1])

#define array_for_each(item, array)                                \
	for (__typeof__ (&*(array)->items)(item) = (array)->items; \
	     (item) && (item) < (array)->items + (array)->count; (item)++)

#define array_sort(array, compare)                                                  \
	((array)->count > 1 ? qsort((array)->items, (array)->count,                 \
				    sizeof(__typeof__(*(array)->items)), compare) : \
			      (void)0)

/* In an array sorted by `field`, the index of the first item whose field is at least `value`. */
#define array_lower_bound(array, field, value)                       \
	({                                                           \
		size_t low_ = 0, high_ = (array)->count;             \
		while (low_ < high_) {                               \
			size_t middle_ = low_ + (high_ - low_) / 2;  \
			if ((array)->items[middle_].field < (value)) \
				low_ = middle_ + 1;                  \
			else                                         \
				high_ = middle_;                     \
		}                                                    \
		low_;                                                \
	})

#define array_free(array) (free((array)->items), (void)memset((array), 0, sizeof(*(array))))
