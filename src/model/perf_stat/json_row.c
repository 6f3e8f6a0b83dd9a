/*
 * -j only looks like JSON: perf escapes nothing, writes the locale's decimal commas, and in some
 * versions leaves out braces. So this finds the keys, where a JSON parser would refuse the line.
 */
#include "base/text.h"
#include "base/units.h"
#include "model/perf_stat/row.h"

/* Where a key's value begins, or NULL. A key within `skipped` is part of a thread's name. */
static const char *find_key(const char *line, const char *key, struct piece skipped)
{
	for (const char *quote = line; (quote = strchr(quote, '"')); quote++) {
		const char *at = quote + 1;

		if ((skipped.size && quote >= skipped.start &&
		     quote < skipped.start + skipped.size) ||
		    !take_word(&at, key) || !take_word(&at, "\""))
			continue;
		at += strspn(at, " \t");
		if (take_word(&at, ":"))
			return at + strspn(at, " \t");
	}
	return NULL;
}

/* A text ends at the quote that a further key or the end of the row follows. */
static struct piece text_at(const char *at)
{
	if (!at || !take_word(&at, "\""))
		return (struct piece){ 0 };
	for (const char *quote = at; (quote = strchr(quote, '"')); quote++) {
		const char *next = quote + 1 + strspn(quote + 1, " \t");

		if (*next == '}' ||
		    (*next == ',' && strchr("\"}", next[1 + strspn(next + 1, " \t")])))
			return (struct piece){ at, (size_t)(quote - at) };
	}
	return (struct piece){ 0 };
}

/* NAME-TID, whose name may hold quotes. perf puts the value right after it. */
static struct piece thread_at(const char *at)
{
	const char *end = at && *at == '"' ? strstr(at + 1, "\", \"counter-value\"") : NULL;

	return end ? (struct piece){ at + 1, (size_t)(end - at - 1) } : text_at(at);
}

bool row_parse_json(const char *line, struct row *row, const char **why)
{
	static const char *const parts[] = { "cpu", "core",   "cache", "cluster",
					     "die", "socket", "node" };
	struct piece thread = thread_at(find_key(line, "thread", (struct piece){ 0 }));
	const char *value = find_key(line, "counter-value", thread), *at;
	double number;

	*row = (struct row){ .part = thread, .coverage = -1 };
	*why = "a row of -j needs its \"counter-value\" and \"event\" on one line";
	if (!value)
		return !find_key(line, "event", thread) && strstr(line, "\"metric-");
	row->has_count = true;
	row->value = text_at(value);
	if (*value != '"' && take_value(&value, (struct dialect){ 0 }, &row->value) &&
	    !strchr(",} ", *value))
		return false;
	row->event = text_at(find_key(line, "event", thread));
	row->unit = text_at(find_key(line, "unit", thread));
	at = find_key(line, "cgroup", thread);
	row->cgroup = text_at(at);
	if (!row->value.size || !row->event.size || (at && !row->cgroup.start))
		return false;
	for (size_t i = 0; !row->part.size && i < COUNT_OF(parts); i++)
		row->part = text_at(find_key(line, parts[i], thread));
	at = find_key(line, "interval", thread);
	if (at && !take_time(&at, &row->time_ns) && take_decimal(&at, &number) && number < 1e9)
		row->time_ns = (uint64_t)(number * NS_PER_S + 0.5L);
	at = find_key(line, "pcnt-running", thread);
	if (at && take_decimal(&at, &number) && number <= 100 && *at)
		row->coverage = number / 100;
	return true;
}
