#include "analysis/counter_tables.h"

#include "base/text.h"
#include "base/units.h"

static struct cell own_text(struct table *table, const char *text)
{
	return text_cell(text ? strings_add(&table->texts, text) : NULL);
}

static struct cell real_cell(double value)
{
	return (struct cell){ CELL_REAL, .real = value };
}

static struct cell value_cell(const struct counter_reading *reading)
{
	bool is_time = reading->unit && text_equal(reading->unit, "ns");
	long double value = reading->value;

	if (reading->status != COUNTER_OK)
		return NULL_CELL;
	if (value < 0 || value >= INT64_MAX ||
	    (reading->unit && !is_time && value != (int64_t)value))
		return real_cell((double)value);
	if (is_time)
		return CELL(NS, value + 0.5L);
	return value == (int64_t)value ? CELL(COUNT, value) : real_cell((double)value);
}

static struct cell start_cell(const struct counter_reading *reading)
{
	return reading->duration_ns ? CELL(NS, reading->start_ns) : NULL_CELL;
}

struct error *counter_rows(const struct readings *readings, struct table **out)
{
	static const struct column columns[] = {
		{ "target" },	{ "event" },	{ "value" },	   { "unit" }, { "status" },
		{ "coverage" }, { "start_ns" }, { "duration_ns" }, { "part" }, { "note" },
	};
	AUTO(table) *table = NULL;

	TRY(TABLE_NEW(columns, &table));
	array_for_each(reading, &readings->list)
		TRY(TABLE_ADD(table, own_text(table, reading->target),
			      own_text(table, reading->event), value_cell(reading),
			      own_text(table, reading->unit),
			      text_cell(counter_status_name(reading->status)),
			      reading->coverage < 0 ? NULL_CELL : real_cell(reading->coverage),
			      start_cell(reading), CELL_IF_KNOWN(NS, reading->duration_ns),
			      own_text(table, reading->part), own_text(table, reading->note)));
	*out = take_pointer(&table);
	return NULL;
}

static bool is_series(const struct readings *readings)
{
	array_for_each(reading, &readings->list)
		if (reading->start_ns != readings->list.items[0].start_ns)
			return true;
	return false;
}

static const char *remark_on(struct table *table, const struct counter_reading *reading)
{
	if (reading->status != COUNTER_OK)
		return reading->status == COUNTER_NOT_COUNTED ? "not counted" : "not supported";
	if (reading->coverage < 0 || reading->coverage >= 1)
		return NULL;
	return strings_format(&table->texts, "counted %s of the time",
			      format_share((uint64_t)(reading->coverage * 1e9), NS_PER_S).text);
}

struct error *counter_digest(const struct readings *readings, struct table **out)
{
	static const struct column columns[] = {
		{ "from", "From" },	{ "target", "Target" }, { "part", "Part" },
		{ "event", "Event" },	{ "value", "Value" },	{ "unit", "Unit" },
		{ "remark", "Remark" },
	};
	bool shows_times = is_series(readings);
	AUTO(table) *table = NULL;

	TRY(TABLE_NEW(columns, &table));
	array_for_each(reading, &readings->list) {
		struct cell value = value_cell(reading);
		bool shows_unit = value.kind != CELL_NS && value.kind != CELL_NULL;

		TRY(TABLE_ADD(table, shows_times ? start_cell(reading) : NULL_CELL,
			      own_text(table, reading->target), own_text(table, reading->part),
			      own_text(table, reading->event), value,
			      own_text(table, shows_unit ? reading->unit : NULL),
			      text_cell(remark_on(table, reading))));
	}
	*out = take_pointer(&table);
	return NULL;
}

static const struct ratio {
	const char *name, *numerator;
	const char *denominators[2]; /* its spellings; none for the elapsed time */
} ratios[] = {
	{ "cpus_used", "task_clock" },
	{ "ipc", "instructions", { "cycles", "cpu_cycles" } },
	{ "branch_miss_rate", "branch_misses", { "branches", "branch_instructions" } },
	{ "cache_miss_rate", "cache_misses", { "cache_references" } },
	{ "l1_dcache_miss_rate", "l1_dcache_load_misses", { "l1_dcache_loads" } },
	{ "l1_icache_miss_rate", "l1_icache_load_misses", { "l1_icache_loads" } },
	{ "llc_miss_rate", "llc_load_misses", { "llc_loads" } },
	{ "dtlb_miss_rate", "dtlb_load_misses", { "dtlb_loads" } },
	{ "itlb_miss_rate", "itlb_load_misses", { "itlb_loads" } },
};

/* The readings that have a value, by what makes two of them comparable. */
struct input {
	const char *target, *part, *event;
	uint64_t start_ns, duration_ns;
	double value;
	uint64_t count; /* of the readings with this key: with more than one, the pairing is unknown
			 */
};

static struct input input_of(const struct counter_reading *reading, const char *event)
{
	return (struct input){ reading->target, reading->part, event, reading->start_ns,
			       reading->duration_ns };
}

/* The name with `word` in place of the numerator, so that the PMU and the modifiers stay. */
static const char *with_word(struct table *table, const char *event, const struct ratio *ratio,
			     const char *word)
{
	const char *slash = strchr(event, '/'), *base = slash ? slash + 1 : event;
	size_t length = strcspn(base, ":/");

	if (length != strlen(ratio->numerator) || !text_starts_with(base, ratio->numerator))
		return NULL;
	return strings_format(&table->texts, "%.*s%s%s", (int)(base - event), event, word,
			      base + length);
}

static struct error *add_ratio(struct table *table, const struct set *inputs,
			       const struct counter_reading *reading, const struct ratio *ratio)
{
	const char *name = with_word(table, reading->event, ratio, ratio->name);
	double whole = 0;

	if (!name)
		return NULL;
	if (!ratio->denominators[0] && reading->unit && text_equal(reading->unit, "ns"))
		whole = (double)reading->duration_ns;
	for (size_t i = 0; i < COUNT_OF(ratio->denominators) && ratio->denominators[i]; i++) {
		struct input key = input_of(
			reading, with_word(table, reading->event, ratio, ratio->denominators[i]));
		uint32_t number = set_find(inputs, &key);
		const struct input *input = number ? set_item(inputs, number) : NULL;

		if (input && input->count == 1)
			whole = input->value;
	}
	if (whole <= 0)
		return NULL;

	struct cell value = real_cell((double)reading->value / whole);

	if (text_ends_with(ratio->name, "_rate") && value.real >= 0 && value.real <= 1)
		value.kind = CELL_SHARE;
	return TABLE_ADD(table, start_cell(reading), own_text(table, reading->target),
			 own_text(table, reading->part), text_cell(name), value,
			 CELL_IF_KNOWN(NS, reading->duration_ns));
}

struct error *counter_ratios(const struct readings *readings, struct table **out)
{
#define RATIO_COLUMNS(start_title)                                                       \
	{                                                                                \
		{ "start_ns", start_title }, { "target", "Target" }, { "part", "Part" }, \
			{ "ratio", "Ratio" }, { "value", "Value" }, { "duration_ns" },   \
	}
	static const struct column timed[] = RATIO_COLUMNS("From"), plain[] = RATIO_COLUMNS(NULL);
	CLEANUP(set_free) struct set inputs = SET_KEYED(struct input, value);
	AUTO(table) *table = NULL;

	TRY(table_new(is_series(readings) ? timed : plain, COUNT_OF(plain), &table));
	array_for_each(reading, &readings->list) {
		if (reading->status != COUNTER_OK)
			continue;

		struct input key = input_of(reading, strings_add(&table->texts, reading->event));
		struct input *input = set_put(&inputs, &key);

		TRY_ALLOC(key.event && input);
		input->value = (double)reading->value;
		input->count++;
	}
	array_for_each(reading, &readings->list)
		for (size_t i = 0; reading->status == COUNTER_OK && i < COUNT_OF(ratios); i++)
			TRY(add_ratio(table, &inputs, reading, &ratios[i]));
	table->title = table_rows(table) ? "Ratios" : NULL;
	*out = take_pointer(&table);
	return NULL;
}

struct error *counter_notes(const struct readings *readings, struct table **out)
{
	static const struct column columns[] = { { "event", "Event" }, { "note", "Note" } };
	CLEANUP(set_free) struct set seen = SET_OF(const char *[2]);
	AUTO(table) *table = NULL;

	TRY(TABLE_NEW(columns, &table));
	array_for_each(reading, &readings->list) {
		const char *key[] = { reading->event, reading->note };

		if (!reading->note || set_find(&seen, key))
			continue;
		TRY_ALLOC(set_add(&seen, key));
		TRY(TABLE_ADD(table, own_text(table, reading->event),
			      own_text(table, reading->note)));
	}
	if (readings->dropped)
		TRY(TABLE_ADD(table, NULL_CELL,
			      text_cell(strings_format(
				      &table->texts,
				      "only the first %s values are kept, and %s are left out",
				      format_count(READINGS_MAX).text,
				      format_count(readings->dropped).text))));
	table->title = table_rows(table) ? "Left out" : NULL;
	*out = take_pointer(&table);
	return NULL;
}
