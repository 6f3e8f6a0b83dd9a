/* A hash map from 64-bit keys to non-zero numbers or pointers. A zeroed map is empty. */
#pragma once
#include "base/hash.h"

#include <stdbool.h>

struct map_slot {
	uint64_t key;
	union {
		uint64_t value; /* 0 in a free slot */
		void *pointer;
	};
};

struct map {
	struct map_slot *slots;
	size_t count, capacity;
};

/* The slot that holds `key`, or the free one where it belongs. The map must have a capacity. */
static inline struct map_slot *map_probe(const struct map *map, uint64_t key)
{
	size_t mask = map->capacity - 1, at = hash_mix(0, key) & mask;

	while (map->slots[at].value && map->slots[at].key != key)
		at = (at + 1) & mask;
	return &map->slots[at];
}

/* 0 if the key is absent. */
static inline uint64_t map_get(const struct map *map, uint64_t key)
{
	return map->count ? map_probe(map, key)->value : 0;
}

static inline void *map_get_pointer(const struct map *map, uint64_t key)
{
	return map->count ? map_probe(map, key)->pointer : NULL;
}

/* Adds or replaces. False without memory. */
bool map_put(struct map *map, uint64_t key, uint64_t value);

static inline bool map_put_pointer(struct map *map, uint64_t key, void *pointer)
{
	return map_put(map, key, (uintptr_t)pointer);
}

void map_remove(struct map *map, uint64_t key);

/* Leaves the map empty and usable. */
void map_free(struct map *map);

/* The map must not change during the loop. */
#define map_for_each(slot, map)                                           \
	for (struct map_slot * (slot) = (map)->slots;                     \
	     (slot) && (slot) < (map)->slots + (map)->capacity; (slot)++) \
		if ((slot)->value)
