#include "export/html/layer.h"

#include "base/cleanup.h"

static void place(const struct layer *layer, struct piece *piece)
{
	piece->grain_number = piece->from_ns >> layer->grain_log2;
	/* Short slices that join a long one would blur all of it. */
	piece->is_long = piece->count == 1 && piece->ns >> layer->grain_log2;
}

static struct error *join(struct layer *layer, const struct piece *piece)
{
	struct piece *sum = set_put(&layer->pieces, piece);

	TRY_ALLOC(sum);
	if (!sum->count) {
		*sum = *piece;
		return NULL;
	}
	sum->from_ns = MIN(sum->from_ns, piece->from_ns);
	sum->to_ns = MAX(sum->to_ns, piece->to_ns);
	sum->ns += piece->ns;
	sum->count += piece->count;
	if (sum->name != piece->name)
		sum->name = NULL;
	if (sum->stack != piece->stack)
		sum->stack = 0;
	return NULL;
}

static bool can_coarsen(const struct layer *layer)
{
	return layer->grain_log2 < 63 && layer->span_ns >> layer->grain_log2;
}

static struct error *coarsen(struct layer *layer)
{
	CLEANUP(set_free) struct set finer = layer->pieces;

	layer->pieces = SET_KEYED(struct piece, from_ns);
	layer->grain_log2++;
	for (uint32_t number = 1; number <= finer.count; number++) {
		struct piece *piece = set_item(&finer, number);

		place(layer, piece);
		TRY(join(layer, piece));
	}
	return NULL;
}

struct error *layer_add(struct layer *layer, struct piece slice)
{
	slice.ns = slice.to_ns - slice.from_ns;
	slice.count = 1;
	layer->slices++;
	while (layer->pieces.count >= layer->most && can_coarsen(layer))
		TRY(coarsen(layer));
	place(layer, &slice);
	if (layer->pieces.count < layer->most || set_find(&layer->pieces, &slice))
		return join(layer, &slice);
	layer->dropped++;
	return NULL;
}

void layer_free(struct layer *layer)
{
	set_free(&layer->pieces);
}
