#include "base/text.h"

#include "base/cleanup.h"

#include <ctype.h>

uint32_t text_next(const char **at)
{
	static const uint32_t least[] = { 0, 0x80, 0x800, 0x10000 };
	const uint8_t *start = (const uint8_t *)(*at)++;
	uint32_t invalid = TEXT_INVALID + *start;

	if (*start < 0x80)
		return *start;
	if (*start < 0xc0 || *start > 0xf4)
		return invalid;

	unsigned int following = 1U + (*start >= 0xe0) + (*start >= 0xf0);
	uint32_t character = *start & (0x3fU >> following);

	for (unsigned int i = 1; i <= following; i++) {
		if ((start[i] & 0xc0) != 0x80)
			return invalid;
		character = character << 6 | (start[i] & 0x3fU);
	}
	if (character < least[following] || character >= TEXT_INVALID ||
	    (character >= 0xd800 && character <= 0xdfff))
		return invalid;
	*at += following;
	return character;
}

bool text_is_control(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
	       (character >= 0x2028 && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

struct glyph {
	char text[12];
	size_t columns;
};

static struct glyph next_glyph(const char **at)
{
	const char *start = *at;
	uint32_t character = text_next(at);
	struct glyph glyph = { .columns = 1 };

	if (character < TEXT_INVALID && !text_is_control(character)) {
		memcpy(glyph.text, start, (size_t)(*at - start));
		return glyph;
	}
	if (character >= TEXT_INVALID)
		snprintf(glyph.text, sizeof(glyph.text), "\\x%02x", character - TEXT_INVALID);
	else if (character < 0x80)
		snprintf(glyph.text, sizeof(glyph.text), "\\x%02x", character);
	else
		snprintf(glyph.text, sizeof(glyph.text), "\\u%04x", character);
	glyph.columns = strlen(glyph.text);
	return glyph;
}

size_t text_width(const char *text)
{
	size_t columns = 0;

	while (*text)
		columns += next_glyph(&text).columns;
	return columns;
}

size_t text_print_cut(FILE *out, const char *text, size_t most)
{
	bool cut = text_width(text) > most;
	size_t used = 0;

	if (!most)
		return 0;
	while (*text) {
		struct glyph glyph = next_glyph(&text);

		if (used + glyph.columns > most - cut)
			break;
		fputs(glyph.text, out);
		used += glyph.columns;
	}
	if (cut)
		fputs("…", out);
	return used + cut;
}

void text_print(FILE *out, const char *text)
{
	text_print_cut(out, text, SIZE_MAX);
}

size_t text_distance(const char *a, const char *b)
{
	size_t row[64];
	size_t a_length = strnlen(a, COUNT_OF(row) - 1), b_length = strnlen(b, COUNT_OF(row) - 1);

	for (size_t j = 0; j < COUNT_OF(row); j++)
		row[j] = j;
	for (size_t i = 0; i < a_length; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 0; j < b_length; j++) {
			size_t replaced =
				diagonal + (tolower((uint8_t)a[i]) != tolower((uint8_t)b[j]));

			diagonal = row[j + 1];
			row[j + 1] = MIN(replaced, MIN(row[j], row[j + 1]) + 1);
		}
	}
	return row[b_length];
}
