#include "base/set.h"

#include "base/array.h"
#include "base/hash.h"

static uint32_t *probe(const struct set *set, const void *key)
{
	size_t mask = set->slot_count - 1, at = hash_bytes(key, set->key_bytes) & mask;

	while (set->slots[at] && memcmp(set_item(set, set->slots[at]), key, set->key_bytes) != 0)
		at = (at + 1) & mask;
	return &set->slots[at];
}

uint32_t set_find(const struct set *set, const void *key)
{
	return set->count ? *probe(set, key) : 0;
}

static void index_items(struct set *set)
{
	for (uint32_t number = 1; number <= set->count; number++)
		*probe(set, set_item(set, number)) = number;
}

static bool make_room(struct set *set)
{
	if (set->count >= INT32_MAX)
		return false;
	if (set->count == set->capacity)
		set->items =
			array_grow(set->items, &set->capacity, set->count + 1, set->item_bytes);
	if (set->count == set->capacity)
		return false;
	if (set->count * 2 < set->slot_count)
		return true;

	size_t slot_count = set->slot_count ? set->slot_count * 2 : 16;
	uint32_t *slots = calloc(slot_count, sizeof(*slots));

	if (!slots)
		return false;
	free(set->slots);
	set->slots = slots;
	set->slot_count = slot_count;
	index_items(set);
	return true;
}

uint32_t set_add(struct set *set, const void *key)
{
	uint32_t number = set_find(set, key);

	if (number || !make_room(set))
		return number;
	number = (uint32_t)++set->count;
	memset(set_item(set, number), 0, set->item_bytes);
	memcpy(set_item(set, number), key, set->key_bytes);
	*probe(set, key) = number;
	return number;
}

void set_sort(struct set *set, int (*compare)(const void *, const void *))
{
	if (!set->count)
		return;
	qsort(set->items, set->count, set->item_bytes, compare);
	memset(set->slots, 0, set->slot_count * sizeof(*set->slots));
	index_items(set);
}

void set_free(struct set *set)
{
	free(set->items);
	free(set->slots);
	*set = (struct set){ .key_bytes = set->key_bytes, .item_bytes = set->item_bytes };
}
