#include "base/map.h"

#include <stdlib.h>

static bool grow(struct map *map)
{
	struct map larger = { .count = map->count,
			      .capacity = map->capacity ? map->capacity * 2 : 16 };

	larger.slots = calloc(larger.capacity, sizeof(*larger.slots));
	if (!larger.slots)
		return false;
	map_for_each(slot, map)
		*map_probe(&larger, slot->key) = *slot;
	free(map->slots);
	*map = larger;
	return true;
}

bool map_put(struct map *map, uint64_t key, uint64_t value)
{
	if (map->count * 2 >= map->capacity && !grow(map))
		return false;

	struct map_slot *slot = map_probe(map, key);

	map->count += !slot->value;
	*slot = (struct map_slot){ .key = key, .value = value };
	return true;
}

void map_remove(struct map *map, uint64_t key)
{
	if (!map_get(map, key))
		return;

	size_t mask = map->capacity - 1, hole = (size_t)(map_probe(map, key) - map->slots);

	/* Entries that probed past the hole move into it, so that look-ups need no tombstones. */
	for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
		size_t home = hash_mix(0, map->slots[at].key) & mask;

		if (((at - home) & mask) >= ((at - hole) & mask)) {
			map->slots[hole] = map->slots[at];
			hole = at;
		}
	}
	map->slots[hole].value = 0;
	map->count--;
}

void map_free(struct map *map)
{
	free(map->slots);
	*map = (struct map){ 0 };
}
