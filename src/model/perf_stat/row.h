/* Between the files of the importer: one line of perf's output, and the fields in it. */
#pragma once
#include "model/perf_stat/import.h"

/* Part of a line. */
struct piece {
	const char *start;
	size_t size;
};

struct row {
	bool has_count; /* false for a row that holds only a metric */
	bool is_ambiguous;
	const char *decimal_marks; /* that the rest of the line shows to be no grouping, or NULL */
	struct piece part, value, unit, event, cgroup;
	uint64_t time_ns; /* at the end of its interval, or 0 */
	double coverage;  /* negative if the row does not say */
	size_t columns;	  /* that were understood, to judge a guess at the separator by */
};

struct dialect {
	const char *separator; /* NULL for the table, whose columns are parted by spaces */
	bool is_lenient;       /* a spreadsheet may have dropped the decimals of percentages */
};

/* row.c: a line of -x or of the table. `*why` says why it has no one meaning. */
bool row_parse(const char *line, struct dialect dialect, struct row *row, const char **why);

/* json_row.c: a line of -j. */
bool row_parse_json(const char *line, struct row *row, const char **why);

/* fields.c: each take_*() advances `*at` only if it succeeds. */
bool take_word(const char **at, const char *word);
bool take_digits(const char **at);
bool take_time(const char **at, uint64_t *ns);
bool take_decimal(const char **at, double *value); /* with a point, a comma or neither */
bool take_value(const char **at, struct dialect dialect, struct piece *value);
bool take_event(const char **at, struct dialect dialect, struct piece *event);
bool piece_is(struct piece piece, const char *text);
bool is_known_unit(struct piece piece);
/*
 * `is_whole` says that perf prints it without decimals, so that 1.234 is a thousand and more,
 * unless its mark is among `decimal_marks`.
 */
struct error *parse_value(struct piece text, bool is_whole, const char *decimal_marks,
			  long double *value, bool *has_decimals);

/* text.c: the file as UTF-8 with \n, and no BOM or colours. The caller frees it. */
struct error *read_clean_text(FILE *file, char **out);
