#include "model/readings.h"

#include "base/set.h"

#include <math.h>

static bool keep_text(struct readings *readings, const char **text)
{
	bool has_text = *text && **text;

	*text = has_text ? strings_add(&readings->texts, *text) : NULL;
	return *text || !has_text;
}

struct error *readings_add(struct readings *readings, struct counter_reading reading)
{
	if (readings->list.count == READINGS_MAX) {
		readings->dropped++;
		return NULL;
	}
	reading.event = strings_add(&readings->texts, reading.event);
	TRY_ALLOC(reading.event && keep_text(readings, &reading.target) &&
		  keep_text(readings, &reading.unit) && keep_text(readings, &reading.part) &&
		  keep_text(readings, &reading.note) && keep_text(readings, &reading.track_name) &&
		  array_push(&readings->list, reading));
	return NULL;
}

static const char *text_of(struct readings *readings, struct wire_text text)
{
	return strings_add_sized(&readings->texts, text.size ? text.data : "", text.size);
}

struct error *readings_add_event(struct readings *readings, const struct event_perf_count *event,
				 uint64_t origin_ns)
{
	const char *scale = text_of(readings, event->scale);
	uint64_t start_ns = MIN(event->start_ns, INT64_MAX / 2);
	struct counter_reading reading = {
		.target = text_of(readings, event->target),
		.event = text_of(readings, event->event),
		.unit = text_of(readings, event->unit),
		.note = text_of(readings, event->note),
		.status = event->status <= COUNTER_NOT_SUPPORTED ? event->status :
								   COUNTER_NOT_COUNTED,
		.wanted_ns = event->wanted_ns,
		.start_ns = start_ns > origin_ns ? start_ns - origin_ns : 0,
		.duration_ns = MIN(event->duration_ns, INT64_MAX / 2),
	};

	TRY_ALLOC(scale && reading.target && reading.event && reading.unit && reading.note);
	reading.track_name = strings_format(&readings->texts, "%s%s%s/s (%s)", reading.event,
					    *reading.unit ? " " : "", reading.unit, reading.target);
	TRY_ALLOC(reading.track_name);
	reading.value = event->count * (*scale ? strtold(scale, NULL) : 1);
	if (!isfinite((double)reading.value))
		reading.status = COUNTER_NOT_COUNTED;
	if (reading.status != COUNTER_OK)
		reading.coverage = reading.status == COUNTER_NOT_COUNTED ? 0 : -1;
	else if (event->covered_ns < event->wanted_ns)
		reading.coverage = (double)event->covered_ns / (double)event->wanted_ns;
	else
		reading.coverage = 1;
	return readings_add(readings, reading);
}

struct total {
	const char *target, *event;
	uint64_t repeat; /* an event may be asked for twice, in two groups */
	struct counter_reading reading;
	uint64_t last_start_ns, counted_ns;
	double covered_ns;
};

static struct error *add_to_total(struct set *totals, const struct counter_reading *reading)
{
	struct total key = { reading->target, reading->event }, *total;

	for (;; key.repeat++) {
		TRY_ALLOC(total = set_put(totals, &key));
		if (!total->reading.event || total->last_start_ns != reading->start_ns ||
		    key.repeat == UINT8_MAX)
			break;
	}

	struct counter_reading *sum = &total->reading;

	if (!sum->event) {
		*sum = *reading;
		sum->value = sum->wanted_ns = 0;
	}
	total->last_start_ns = reading->start_ns;
	sum->duration_ns =
		reading->start_ns + reading->duration_ns - MIN(sum->start_ns, reading->start_ns);
	sum->wanted_ns += reading->wanted_ns;
	if (reading->status != COUNTER_OK)
		return NULL;
	sum->status = COUNTER_OK;
	sum->note = reading->note;
	sum->coverage = 1;
	sum->value += reading->value;
	total->counted_ns += reading->wanted_ns;
	total->covered_ns += reading->coverage * (double)reading->wanted_ns;
	return NULL;
}

struct error *readings_sum(const struct readings *series, struct readings *totals)
{
	CLEANUP(set_free) struct set sums = SET_KEYED(struct total, reading);

	sums.key_bytes = offsetof(struct total, repeat) + sizeof(uint64_t); /* padding follows */
	array_for_each(reading, &series->list)
		TRY(add_to_total(&sums, reading));
	for (uint32_t i = 1; i <= sums.count; i++) {
		const struct total *total = set_item(&sums, i);
		struct counter_reading sum = total->reading;

		/* An interval in which the event had no counter is made up for like any other gap.
		 */
		if (sum.status == COUNTER_OK && total->counted_ns) {
			sum.value *= (long double)sum.wanted_ns / total->counted_ns;
			sum.coverage = MIN(total->covered_ns / (double)sum.wanted_ns, 1);
		} else if (sum.status == COUNTER_OK && sum.wanted_ns) {
			sum.status = COUNTER_NOT_COUNTED;
			sum.coverage = 0;
		}
		TRY(readings_add(totals, sum));
	}
	totals->dropped = series->dropped;
	return NULL;
}

void readings_free(struct readings *readings)
{
	array_free(&readings->list);
	strings_free(&readings->texts);
}
