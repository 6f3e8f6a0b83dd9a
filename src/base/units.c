#include "base/units.h"

#include "base/cleanup.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>

uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static uint64_t unit_ns(const char *name)
{
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = {
		{ "", NS_PER_S },	  { "ns", 1 },
		{ "us", NS_PER_US },	  { "µs", NS_PER_US },
		{ "ms", NS_PER_MS },	  { "s", NS_PER_S },
		{ "m", 60 * NS_PER_S },	  { "min", 60 * NS_PER_S },
		{ "h", 3600 * NS_PER_S }, { "d", 86400 * NS_PER_S },
	};

	for (size_t i = 0; i < COUNT_OF(units); i++)
		if (strcasecmp(name, units[i].name) == 0)
			return units[i].ns;
	return 0;
}

struct error *parse_duration(const char *text, uint64_t *ns)
{
	const char *number = text + strspn(text, " ");
	size_t length = strspn(number, "0123456789.");
	uint64_t unit = unit_ns(number + length + strspn(number + length, " "));
	char *end;
	long double value = strtold(number, &end);

	if (!length || end != number + length || !unit)
		return error_new("'%s' is not a duration such as 250ms, 1.5s or 2m", text);
	if (value * unit > INT64_MAX / 2)
		return error_new("the duration '%s' is too long", text);
	*ns = (uint64_t)(value * unit + 0.5L);
	return NULL;
}

struct error *parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *value)
{
	const char *number = text + strspn(text, " ");
	char *end;

	errno = 0;
	*value = strtoull(number, &end, 10);
	if (!isdigit((unsigned char)*number) || end[strspn(end, " ")] || errno || *value < least ||
	    *value > most)
		return error_new("'%s' is not a number from %" PRIu64 " to %" PRIu64, text, least,
				 most);
	return NULL;
}

static struct short_text format_scaled(double value, const char *unit)
{
	struct short_text out;

	snprintf(out.text, sizeof(out.text), "%.*f %s", value < 9.995 ? 2 : value < 99.95, value,
		 unit);
	return out;
}

struct short_text format_duration(uint64_t ns)
{
	struct short_text out;
	uint64_t seconds = ns / NS_PER_S;

	if (ns < NS_PER_US)
		snprintf(out.text, sizeof(out.text), "%" PRIu64 " ns", ns);
	else if (ns < NS_PER_MS - NS_PER_US / 2)
		return format_scaled((double)ns / NS_PER_US, "us");
	else if (ns < NS_PER_S - NS_PER_MS / 2)
		return format_scaled((double)ns / NS_PER_MS, "ms");
	else if (seconds < 600)
		return format_scaled((double)ns / NS_PER_S, "s");
	else if (seconds < 3600)
		snprintf(out.text, sizeof(out.text), "%" PRIu64 "m %02" PRIu64 "s", seconds / 60,
			 seconds % 60);
	else
		snprintf(out.text, sizeof(out.text), "%" PRIu64 "h %02" PRIu64 "m", seconds / 3600,
			 seconds / 60 % 60);
	return out;
}

struct short_text format_count(uint64_t count)
{
	struct short_text out = { 0 };
	char digits[24], *at = out.text;
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*at++ = ',';
		*at++ = digits[i];
	}
	return out;
}

struct short_text format_size(uint64_t size_bytes)
{
	static const char *const units[] = { "KiB", "MiB", "GiB", "TiB" };
	struct short_text out;
	double value = (double)size_bytes / 1024;
	size_t unit = 0;

	if (size_bytes < 1024) {
		snprintf(out.text, sizeof(out.text), "%" PRIu64 " B", size_bytes);
		return out;
	}
	for (; value >= 1024 && unit + 1 < COUNT_OF(units); unit++)
		value /= 1024;
	return format_scaled(value, units[unit]);
}

struct short_text format_share(uint64_t part, uint64_t whole)
{
	struct short_text out;
	double percent = whole ? 100.0 * (double)part / (double)whole : 0;
	bool near_an_end = part && part != whole && (percent < 1 || percent > 99);

	/* Nearly all must not read as all, nor a little as none. */
	if (near_an_end && percent < 0.05)
		return (struct short_text){ "<0.1%" };
	if (near_an_end && part < whole)
		percent = MIN(percent, 99.9);
	snprintf(out.text, sizeof(out.text), "%.*f%%", near_an_end, percent);
	return out;
}
