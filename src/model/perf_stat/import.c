#include "base/text.h"
#include "base/units.h"
#include "model/perf_stat/row.h"

#define TABLE_HEADING "Performance counter stats for "

enum {
	SEPARATOR_BYTES = 8,
	GUESSING_LINES = 8,
	GUESSING_BYTES = 256
};

struct importer {
	struct readings *readings, *totals;
	struct readings *latest; /* whichever of them got the last count */
	ARRAY(char *) lines;
	ARRAY(const char *) samples; /* the first that may hold counts */
	bool has_heading; /* so that what is outside its tables is the command's own output */
	char separator[SEPARATOR_BYTES + 1]; /* empty for the table */
	bool is_in_table, is_in_heading;

	/* Of the current run of perf, of which --append leaves several. */
	size_t first_reading;
	uint64_t interval_start_ns, interval_end_ns;
	bool has_coverage;
};

static void importer_free(struct importer *importer)
{
	array_free(&importer->lines);
	array_free(&importer->samples);
}

static const char *trimmed(const char *line)
{
	return line + strspn(line, " \t");
}

static bool is_interval_heading(const char *line)
{
	return *line == '#' && strstr(line, " time ") && strstr(line, " counts ");
}

static bool is_json(const char *line)
{
	return (*trimmed(line) == '{' && *trimmed(trimmed(line) + 1) == '"') ||
	       strstr(line, "\"metric-value\"");
}

/* A spreadsheet's #VALUE! is no comment. Nor is a thread's name, which its id follows. */
static bool may_hold_a_count(const char *line)
{
	const char *dash = strchr(line, '-');

	if (*line == '#' && strchr(" \t", line[1]) &&
	    !(dash && dash - line < 16 && isdigit((unsigned char)dash[1])))
		return false;
	return strpbrk(line, "0123456789") || strstr(line, "<not ");
}

/* Drops quotes, and the spaces around fields. */
static void strip_padding(const char *line, const char *separator, char *copy)
{
	bool trims = !strchr(separator, ' ');
	char *to = copy, *field = copy;

	while (*line) {
		if (trims && take_word(&line, separator)) {
			while (to > field && to[-1] == ' ')
				to--;
			field = to = stpcpy(to, separator);
		} else if (*line == '"' || (trims && to == field && *line == ' ')) {
			line++;
		} else {
			*to++ = *line++;
		}
	}
	*to = '\0';
}

/* If the line does not fit as it is, a spreadsheet may have saved it. `copy` then backs the row. */
static bool parse_separated(const char *line, const char *separator, char copy[IMPORT_LINE_BYTES],
			    struct row *row, const char **why)
{
	strip_padding(line, separator, copy);
	for (int try = 0; try < 3; try++) {
		if (row_parse(try ? copy : line, (struct dialect){ separator, try == 2 }, row, why))
			return true;
		if (row->is_ambiguous)
			break;
	}
	return false;
}

/* The columns that a separator, or with "" the table, makes sense of in the first lines. */
static size_t judge(const struct importer *importer, const char *separator)
{
	char copy[IMPORT_LINE_BYTES];
	size_t score = 0;

	array_for_each(line, &importer->samples) {
		const char *why;
		struct row row;

		if (*separator ? parse_separated(*line, separator, copy, &row, &why) :
				 row_parse(*line, (struct dialect){ 0 }, &row, &why))
			score += 2 * row.columns;
		else if (row.is_ambiguous)
			score += 2 * row.columns - !!row.columns;
	}
	return score;
}

/* The separator follows a value, so it is among the texts that follow a digit or a '>'. */
static void guess_separator(struct importer *importer)
{
	size_t best = judge(importer, ""), tried = 0;

	array_for_each(line, &importer->samples) {
		for (const char *at = *line + 1; *at && at - *line < GUESSING_BYTES; at++) {
			char guess[SEPARATOR_BYTES + 1] = "";

			if (!strchr("0123456789>\"", at[-1]))
				continue;
			for (size_t i = 0;
			     i < SEPARATOR_BYTES && at[i] && !strchr("0123456789\"", at[i]); i++) {
				guess[i] = at[i];

				/* Several spaces are the table's. */
				size_t score =
					text_starts_with(guess, "  ") ? 0 : judge(importer, guess);

				if (score > best) {
					best = score;
					memcpy(importer->separator, guess, sizeof(guess));
				}
			}
		}
		if (++tried == 2)
			break;
	}
}

static void begin_run(struct importer *importer)
{
	importer->first_reading = importer->readings->list.count;
	importer->interval_start_ns = importer->interval_end_ns = 0;
	importer->has_coverage = false;
}

static const char *keep(struct importer *importer, struct piece piece)
{
	return strings_add_sized(&importer->readings->texts, piece.size ? piece.start : "",
				 piece.size);
}

static struct error *set_value(struct counter_reading *reading, const struct row *row)
{
	bool is_clock = text_starts_with(reading->event, "task_clock") ||
			text_starts_with(reading->event, "cpu_clock");
	bool is_ms = piece_is(row->unit, "msec") || piece_is(row->unit, "ms"), has_decimals;

	if (piece_is(row->value, "<not supported>")) {
		reading->status = COUNTER_NOT_SUPPORTED;
		reading->coverage = -1;
	} else if (piece_is(row->value, "<not counted>")) {
		reading->status = COUNTER_NOT_COUNTED;
		reading->coverage = 0;
	} else {
		reading->status = COUNTER_OK;
		TRY(parse_value(row->value,
				piece_is(row->unit, "ns") || (!row->unit.size && !is_clock),
				row->decimal_marks, &reading->value, &has_decimals));
		/* Before they had a unit, the clocks were in milliseconds. */
		is_ms |= is_clock && !row->unit.size && has_decimals;
	}
	if (is_ms) {
		reading->value =
			(uint64_t)MIN(reading->value * NS_PER_MS + 0.5L, (long double)UINT64_MAX);
		reading->unit = "ns";
	}
	return NULL;
}

/* A change of separator, made with an editor, reaches the commas between a PMU's terms too. */
static void restore_commas(char *event)
{
	const char *first = strchr(event, '/'), *last = strrchr(event, '/');
	char *to = event;

	for (const char *at = event; *at; at++) {
		if (!first || at < first || at > last || !strchr(",;|\t ", *at))
			*to++ = *at;
		else if (to[-1] != ',')
			*to++ = ',';
	}
	*to = '\0';
}

/* Without a digit, it is a title or a warning; unless it stands among rows and has their shape. */
static bool is_remark(const struct importer *importer, const char *line)
{
	const char *separator = importer->separator;

	if (may_hold_a_count(line))
		return false;
	return *line == '#' || !importer->readings->list.count || !*separator ||
	       *separator == ' ' || !strstr(line, separator) || !line[strspn(line, separator)];
}

static struct error *add_row(struct importer *importer, const struct row *row)
{
	struct readings *readings = importer->latest;
	char event[IMPORT_LINE_BYTES];

	/* In the table, the coverage follows an event's last metric. */
	if (!row->has_count) {
		if (row->coverage >= 0 && readings->list.count &&
		    array_last(&readings->list)->status == COUNTER_OK)
			array_last(&readings->list)->coverage = row->coverage;
		return NULL;
	}

	bool is_summary = !row->time_ns && importer->interval_end_ns;

	readings = importer->latest = is_summary ? importer->totals : importer->readings;
	if (!is_summary && row->time_ns < importer->interval_end_ns)
		begin_run(importer);
	if (row->time_ns > importer->interval_end_ns) {
		importer->interval_start_ns = importer->interval_end_ns;
		importer->interval_end_ns = row->time_ns;
	}
	snprintf(event, sizeof(event), "%.*s", (int)row->event.size, row->event.start);
	normalise_counter_name(event);
	restore_commas(event);
	if (text_ends_with(event, "_clock_msecs"))
		*strrchr(event, '_') = '\0';

	struct counter_reading reading = {
		.target = keep(importer, row->cgroup),
		.event = event,
		.unit = keep(importer, row->unit),
		.part = keep(importer, row->part),
		.coverage = row->coverage,
		.start_ns = is_summary ? 0 : importer->interval_start_ns,
	};

	reading.duration_ns = importer->interval_end_ns - reading.start_ns;
	TRY_ALLOC(reading.target && reading.unit && reading.part);
	if (*reading.part && !reading.part[strspn(reading.part, "0123456789")])
		TRY_ALLOC(reading.part = strings_format(&readings->texts, "CPU%s", reading.part));
	TRY(set_value(&reading, row));
	TRY(readings_add(readings, reading));
	return readings->dropped ? error_new("a file may hold at most %s counts",
					     format_count(READINGS_MAX).text) :
				   NULL;
}

/* True if the line is a heading or a footer of the table. */
static bool read_frame(struct importer *importer, const char *line)
{
	const char *at = trimmed(line);
	double seconds;

	if (importer->is_in_heading || strstr(line, TABLE_HEADING)) {
		/* The command in it may have several lines. */
		importer->is_in_heading = *at && !text_ends_with(line, ":");
		importer->is_in_table = true;
		return true;
	}
	if (is_interval_heading(line)) {
		importer->is_in_table = true;
		return true;
	}
	if (strstr(line, " seconds time elapsed") && take_decimal(&at, &seconds)) {
		for (size_t i = importer->first_reading; i < importer->readings->list.count; i++)
			if (!importer->interval_end_ns && seconds < 1e9)
				importer->readings->list.items[i].duration_ns =
					(uint64_t)(seconds * NS_PER_S + 0.5L);
		begin_run(importer);
	} else if (!text_starts_with(at, "# Table of individual") &&
		   !text_ends_with(line, " seconds user") &&
		   !text_ends_with(line, " seconds sys")) {
		return false;
	}
	importer->is_in_table = false;
	return true;
}

static struct error *read_line(struct importer *importer, const char *line, bool is_cut)
{
	char copy[IMPORT_LINE_BYTES];
	const char *why = NULL;
	struct row row;
	bool fits;

	/* A file of -o has none of the command's output, so nothing in it may be passed over. */
	if (text_starts_with(line, "# started on")) {
		begin_run(importer);
		importer->is_in_table = true;
	}
	if (is_json(line) && !importer->has_heading) {
		fits = row_parse_json(line, &row, &why);
		row.decimal_marks = ".,";
	} else if (read_frame(importer, line) || is_remark(importer, line)) {
		return NULL;
	} else if (*importer->separator) {
		fits = parse_separated(line, importer->separator, copy, &row, &why);
		/* Where a point groups digits, a spreadsheet does not separate with commas. */
		if (fits && !row.decimal_marks && text_equal(importer->separator, ",") &&
		    row.event.size >= 9 && memmem(row.event.start, row.event.size, "clock", 5))
			row.decimal_marks = ".";
	} else {
		fits = row_parse(line, (struct dialect){ 0 }, &row, &why);
		if (importer->has_heading && !importer->is_in_table)
			return NULL;
		if (!fits && !importer->has_heading && !row.is_ambiguous &&
		    isdigit((unsigned char)*line) && !strchr(line, ' '))
			why = "its columns fit none of perf's layouts";
		if (fits && row.has_count && row.coverage < 0)
			row.coverage = 1;
	}
	if (fits && is_cut && row.has_count && row.coverage < 0 && importer->has_coverage) {
		fits = false;
		why = "it is cut short";
	}
	if (!fits)
		return error_hint(
			error_new("%s: '%.80s'", why, trimmed(line)),
			"correct or remove the line; `LC_ALL=C perf stat -j -o FILE` writes a file that is never in doubt");
	importer->has_coverage |= row.coverage >= 0;
	return add_row(importer, &row);
}

static struct error *split_lines(struct importer *importer, char *text)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		size_t size = strlen(line);

		if (size >= IMPORT_LINE_BYTES)
			return error_new("line %zu is longer than %d bytes",
					 importer->lines.count + 1, IMPORT_LINE_BYTES - 1);
		if (importer->lines.count > 4 * (size_t)READINGS_MAX)
			return error_new("it has more than %s lines",
					 format_count(4ULL * READINGS_MAX).text);
		while (size && (line[size - 1] == ' ' || line[size - 1] == '\t'))
			line[--size] = '\0';
		importer->has_heading |= strstr(line, TABLE_HEADING) || is_interval_heading(line);
		TRY_ALLOC(array_push(&importer->lines, line));
		if (importer->samples.count < GUESSING_LINES && may_hold_a_count(line))
			TRY_ALLOC(array_push(&importer->samples, line));
	}
	return NULL;
}

struct error *perf_stat_read(FILE *file, struct readings *readings, struct readings *totals)
{
	CLEANUP(importer_free) struct importer importer = { readings, totals, readings };
	AUTO_FREE char *text = NULL;

	TRY(read_clean_text(file, &text));
	TRY(split_lines(&importer, text));
	if (!importer.has_heading)
		guess_separator(&importer);
	for (size_t i = 0; i < importer.lines.count; i++) {
		struct error *err = read_line(&importer, importer.lines.items[i],
					      i + 1 == importer.lines.count);

		if (err)
			return error_wrap(err, "line %zu", i + 1);
	}
	if (!readings->list.count)
		return error_hint(
			error_new("it holds no counts"),
			"perf stat writes to standard error unless given -o FILE, and --metric-only leaves the counts out");
	return NULL;
}
