#include "symbols/ranges.h"

enum {
	RANGES_MAX = 4 << 20,
	NESTED_MAX = 4096, /* keeps a search short when one range claims to cover all others */
};

bool ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t value)
{
	struct range range = { start, end, value };

	return start >= end ||
	       (ranges->list.count < RANGES_MAX && array_push(&ranges->list, range));
}

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->value, b->value);
}

void ranges_sort(struct ranges *ranges)
{
	uint64_t reach = 0;

	array_sort(&ranges->list, compare_ranges);
	array_for_each(range, &ranges->list) {
		reach = MAX(reach, range->end);
		range->reach = reach;
	}
}

const struct range *ranges_find(const struct ranges *ranges, uint64_t address)
{
	size_t after = array_lower_bound(&ranges->list, start, address + 1);

	for (size_t back = 1; back <= MIN(after, NESTED_MAX); back++) {
		const struct range *range = &ranges->list.items[after - back];

		if (range->reach <= address)
			break;
		if (range->end > address)
			return range;
	}
	return NULL;
}

uint64_t ranges_gap_start(const struct ranges *ranges, uint64_t address)
{
	size_t after = array_lower_bound(&ranges->list, start, address + 1);

	return after ? MIN(ranges->list.items[after - 1].reach, address) : 0;
}

void ranges_free(struct ranges *ranges)
{
	array_free(&ranges->list);
}
