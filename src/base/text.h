/* Untrusted text: names come from traced programs and from files, and may hold any bytes. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
	TEXT_INVALID = 0x110000
};

/* Decodes a character and advances. A byte that is not UTF-8 gives TEXT_INVALID + the byte. */
uint32_t text_next(const char **at);

/* Whether a terminal might act on it: controls, and the marks that reorder or break lines. */
bool text_is_control(uint32_t character);

/* Prints with controls and invalid bytes spelled out, as \x1b or \u202e. */
void text_print(FILE *out, const char *text);

/* The same, cut to `most` columns with an ellipsis. Returns the columns used. */
size_t text_print_cut(FILE *out, const char *text, size_t most);

/* The columns that text_print() would use. */
size_t text_width(const char *text);

/* The edits that turn one text into the other, for "did you mean". Looks at 63 bytes of each. */
size_t text_distance(const char *a, const char *b);

static inline bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), tail = strlen(suffix);

	return length >= tail && text_equal(text + length - tail, suffix);
}

static inline const char *path_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}
