/*
 * Holds any number of a timeline's slices in a bounded space. They are exact while they fit. After
 * that, short ones of a kind that begin in the same grain of time become one, and their time is
 * summed. Slices may come in any order.
 */
#pragma once
#include "base/error.h"
#include "base/set.h"

struct piece {
	uint64_t grain_number; /* the layer's own, as is `is_long` */
	const char *kind;
	uint32_t lane;
	uint16_t tag; /* pieces with different tags stay apart */
	uint16_t is_long;

	uint64_t from_ns, to_ns;
	uint64_t ns, count; /* of the slices between those moments */
	const char *name;   /* this and `stack` are empty unless all of the slices agree */
	uint32_t stack;
};

struct layer {
	struct set pieces;
	size_t most;
	uint64_t span_ns; /* times run from 0 to this */
	unsigned int grain_log2;
	uint64_t slices, dropped; /* dropped: too unlike to fit even in one grain */
};

#define EMPTY_LAYER(most, span_ns) \
	((struct layer){ SET_KEYED(struct piece, from_ns), most, span_ns })

/* Takes one slice: `ns` and `count` need not be set. */
struct error *layer_add(struct layer *layer, struct piece slice);

static inline const struct piece *layer_piece(const struct layer *layer, size_t index)
{
	return set_item(&layer->pieces, (uint32_t)index + 1);
}

void layer_free(struct layer *layer);
