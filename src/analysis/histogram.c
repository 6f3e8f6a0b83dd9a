#include "analysis/histogram.h"

#include "base/units.h"

#include <inttypes.h>

void histogram_add(struct histogram *histogram, uint64_t ns)
{
	histogram->slots[MIN(63 - __builtin_clzll(ns / NS_PER_US | 1), HISTOGRAM_SLOTS - 1)]++;
}

void histogram_merge(struct histogram *sum, const struct histogram *part)
{
	for (size_t i = 0; i < HISTOGRAM_SLOTS; i++)
		sum->slots[i] += part->slots[i];
}

struct error *histogram_table(const struct histogram *histogram, struct table **out)
{
	static const struct column columns[] = { { NULL } };

	TRY(TABLE_NEW(columns, out));
	for (size_t i = 0; i < HISTOGRAM_SLOTS; i++)
		TRY(TABLE_ADD(*out, CELL(COUNT, histogram->slots[i])));
	return NULL;
}

static struct short_text slot_start(size_t slot)
{
	static const char *const units[] = { "us", "ms", "s" };
	struct short_text out;

	snprintf(out.text, sizeof(out.text), "%u %s", slot ? 1U << slot % 10 : 0, units[slot / 10]);
	return out;
}

const char *histogram_sketch(const struct histogram *histogram, struct strings *texts)
{
	static const char *const bars[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	char line[HISTOGRAM_SLOTS * sizeof("█")] = "", *at = line;
	size_t first = HISTOGRAM_SLOTS, end = 0;
	uint64_t most = 1;

	for (size_t i = 0; i < HISTOGRAM_SLOTS; i++)
		if (histogram->slots[i]) {
			first = MIN(first, i);
			end = i + 1;
			most = MAX(most, histogram->slots[i]);
		}
	if (!end)
		return strings_add(texts, "");
	for (size_t i = first; i < end; i++)
		at = stpcpy(at, histogram->slots[i] ?
					bars[histogram->slots[i] * (COUNT_OF(bars) - 1) / most] :
					" ");
	return strings_format(texts, "%s %s %s", slot_start(first).text, line,
			      end < HISTOGRAM_SLOTS ? slot_start(end).text : "more");
}
