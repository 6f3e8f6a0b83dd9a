#include "base/text.h"
#include "base/units.h"
#include "model/perf_stat/row.h"

#define DIGITS "0123456789"

bool take_word(const char **at, const char *word)
{
	if (!text_starts_with(*at, word))
		return false;
	*at += strlen(word);
	return true;
}

bool take_digits(const char **at)
{
	size_t count = strspn(*at, DIGITS);

	*at += count;
	return count;
}

bool piece_is(struct piece piece, const char *text)
{
	return piece.size == strlen(text) &&
	       (!piece.size || !strncasecmp(piece.start, text, piece.size));
}

bool is_known_unit(struct piece piece)
{
	static const char *const units[] = { "",       "msec",	"ms",  "ns",  "us",
					     "Joules", "mJ",	"MiB", "KiB", "MB",
					     "Bytes",  "Watts", "C",   "M",   "MHz" };

	for (size_t i = 0; i < COUNT_OF(units); i++)
		if (piece_is(piece, units[i]))
			return true;
	return false;
}

/* Only a time has nine decimals. */
bool take_time(const char **at, uint64_t *ns)
{
	size_t whole = strspn(*at, DIGITS);
	const char *mark = *at + whole;

	if (!whole || whole > 9 || (*mark != '.' && *mark != ',') || strspn(mark + 1, DIGITS) != 9)
		return false;
	*ns = strtoull(*at, NULL, 10) * NS_PER_S + strtoull(mark + 1, NULL, 10);
	*at = mark + 10;
	return true;
}

bool take_decimal(const char **at, double *value)
{
	double number = 0, scale = 1;

	if (!isdigit((unsigned char)**at))
		return false;
	for (; isdigit((unsigned char)**at); ++*at)
		number = number * 10 + (**at - '0');
	if ((**at == '.' || **at == ',') && isdigit((unsigned char)(*at)[1]))
		for (++*at; isdigit((unsigned char)**at); ++*at) {
			number = number * 10 + (**at - '0');
			scale *= 10;
		}
	*value = number / scale;
	return true;
}

/* What locales put between digits: also no-break, narrow and thin spaces, and apostrophes. */
static bool take_mark(const char **at)
{
	static const char *const marks[] = { ".",      ",",	 "'",	   " ",
					     "\u00a0", "\u202f", "\u2009", "\u2019" };

	for (size_t i = 0; i < COUNT_OF(marks); i++)
		if (take_word(at, marks[i]))
			return true;
	return false;
}

/* No unit or event is all digits, so digits after a comma are still the value, even with -x, */
bool take_value(const char **at, struct dialect dialect, struct piece *value)
{
	const char *end = *at;

	if (!take_word(&end, "<not counted>") && !take_word(&end, "<not supported>")) {
		if (!take_digits(&end))
			return false;
		for (const char *next = end; take_mark(&next); end = next) {
			const char *digits = next;

			if (!take_digits(&next) ||
			    (isalpha((unsigned char)*next) &&
			     (!dialect.separator || !text_starts_with(next, dialect.separator))))
				break;
			if (*end == ' ' && next - digits != 3)
				break;
		}
	}
	*value = (struct piece){ *at, (size_t)(end - *at) };
	*at = end;
	return true;
}

bool take_event(const char **at, struct dialect dialect, struct piece *event)
{
	const char *end = *at, *separator = dialect.separator ? dialect.separator : " ";
	bool has_letter = false, has_terms = !text_starts_with(end, "mem:");

	if (!isalnum((unsigned char)*end))
		return false;
	take_word(&end, "raw 0x");
	while (*end && !strchr(",;|\t \"%<#", *end)) {
		/* With -x: a modifier is not a cgroup. */
		size_t letters = *end == ':' ? strspn(end + 1, "ukhGHp") : 0;

		if (text_starts_with(end, separator) && !(letters && strchr(":", end[1 + letters])))
			break;
		has_letter |= !!isalpha((unsigned char)*end);
		if (*end == '/' && has_terms && !(end = strchr(end + 1, '/')))
			return false;
		end++;
	}
	/* --no-merge adds the PMU. */
	if (text_starts_with(end, " [") && isalpha((unsigned char)end[2]) && strchr(end, ']'))
		end = strchr(end, ']') + 1;
	if (!has_letter && !text_starts_with(*at, "raw "))
		return false;
	*event = (struct piece){ *at, (size_t)(end - *at) };
	*at = end;
	return true;
}

enum {
	GROUPS_MAX = 12,
	DECIMALS_MAX = 6
};

/* The runs of digits in a number, and the first byte of the mark before each. */
struct groups {
	size_t count, sizes[GROUPS_MAX];
	char marks[GROUPS_MAX];
	long double digits, before_last;
};

static bool split_groups(struct piece text, struct groups *groups)
{
	for (const char *at = text.start, *end = at + text.size; at < end; groups->count++) {
		if (groups->count == GROUPS_MAX)
			return false;
		groups->marks[groups->count] = *at;
		groups->before_last = groups->digits;
		if (groups->count && !take_mark(&at))
			return false;
		for (; at < end && isdigit((unsigned char)*at); at++) {
			groups->digits = groups->digits * 10 + (*at - '0');
			groups->sizes[groups->count]++;
		}
		if (!groups->sizes[groups->count])
			return false;
	}
	return groups->count;
}

/* In threes; or in twos before the last three, as in India. */
static bool is_grouping(const struct groups *groups, size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (groups->marks[i] != groups->marks[1] || groups->sizes[0] > 3 ||
		    (groups->sizes[i] != 3 && (groups->sizes[i] != 2 || i + 1 == count)))
			return false;
	return true;
}

struct error *parse_value(struct piece text, bool is_whole, const char *decimal_marks,
			  long double *value, bool *has_decimals)
{
	struct groups groups = { 0 };
	int size = (int)text.size;

	if (!split_groups(text, &groups))
		return error_new("'%.*s' is not a number", size, text.start);

	size_t last = groups.count - 1;
	bool ends_in_decimal_mark = last && strchr(".,", groups.marks[last]);

	*value = groups.digits;
	*has_decimals =
		last && (!is_grouping(&groups, groups.count) || *text.start == '0' ||
			 (last == 1 && decimal_marks && strchr(decimal_marks, groups.marks[last])));
	if (!*has_decimals && last == 1 && ends_in_decimal_mark && !is_whole)
		return error_new(
			"'%.*s' is ambiguous: its '%c' may mark thousands or decimals, and perf writes two or six decimals",
			size, text.start, groups.marks[last]);
	if (*has_decimals &&
	    (!ends_in_decimal_mark || groups.sizes[last] > DECIMALS_MAX ||
	     !is_grouping(&groups, last) || (last > 1 && groups.marks[1] == groups.marks[last])))
		return error_new("'%.*s' is not a number as perf writes one", size, text.start);

	long double scale = 1;

	/* The decimals are added apart, so that six zeros cost a large count none of its digits. */
	if (*has_decimals) {
		long double fraction = 0;

		for (const char *at = text.start + text.size - groups.sizes[last];
		     at < text.start + text.size; at++) {
			fraction = fraction * 10 + (*at - '0');
			scale *= 10;
		}
		*value = groups.before_last + fraction / scale;
	}
	return *value > UINT64_MAX ?
		       error_new("'%.*s' is more than a counter holds", size, text.start) :
		       NULL;
}
