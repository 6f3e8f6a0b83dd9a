/* Results as JSON. It is written as it goes, since a document of every stack would not fit in
 * memory. */
#pragma once
#include "analysis/result.h"

/* Raised only by a change that is not an addition. */
enum {
	JSON_SCHEMA = 1
};

/* A table of one row, as an object on one line. `model` may be NULL if no cell needs it. */
void json_write_record(FILE *out, const struct model *model, const struct table *record);

void json_write_cell(FILE *out, const struct model *model, const struct cell *cell);

/* Always valid UTF-8 with no control character: a byte that is not UTF-8 becomes U+FFFD. */
void json_write_text(FILE *out, const char *text);
