/*
 * Interns fixed-size items, and numbers them from 1 in the order they came. An item starts with
 * its key, which is compared as bytes and so must have no padding; the rest belongs to the caller.
 * Adding an item moves the others.
 */
#pragma once
#include <stddef.h>
#include <stdint.h>

struct set {
	size_t key_bytes, item_bytes;
	char *items;
	size_t count, capacity;
	uint32_t *slots;
	size_t slot_count;
};

/* A set whose items are all key, and one whose key ends where `first_value` begins. */
#define SET_OF(type) ((struct set){ .key_bytes = sizeof(type), .item_bytes = sizeof(type) })
#define SET_KEYED(type, first_value) \
	((struct set){ .key_bytes = offsetof(type, first_value), .item_bytes = sizeof(type) })

/* The key's number, or 0 if it is absent. */
uint32_t set_find(const struct set *set, const void *key);

/* The key's number; the rest of a new item is zero. 0 without memory. */
uint32_t set_add(struct set *set, const void *key);

static inline void *set_item(const struct set *set, uint32_t number)
{
	return set->items + (size_t)(number - 1) * set->item_bytes;
}

/* The key's item, added if need be. NULL without memory. */
static inline void *set_put(struct set *set, const void *key)
{
	uint32_t number = set_add(set, key);

	return number ? set_item(set, number) : NULL;
}

/* Reorders the items, and so changes their numbers. */
void set_sort(struct set *set, int (*compare)(const void *, const void *));

/* Leaves the set empty and usable. */
void set_free(struct set *set);
