/*
 * A line is [TIME] [PART] VALUE [UNIT] EVENT [CGROUP] and then, with -x,
 * [VARIANCE] [RUN-TIME PERCENT [METRIC...]]. Nothing in it is escaped and no column is labelled, so
 * every way to read it is tried, and exactly one must fit.
 */
#include "model/perf_stat/row.h"

#include "base/text.h"

enum {
	THREAD_NAME_BYTES = 64
};

/* How far the best try came, which is the likeliest cause if none fits. */
enum stage {
	AT_VALUE,
	AT_EVENT,
	AT_TAIL
};

struct search {
	struct dialect dialect;
	struct row found;
	size_t fits;
	enum stage reached;
	const char *doubt; /* why there are several */
};

static bool take_separator(const char **at, struct dialect dialect)
{
	size_t spaces = strspn(*at, " \t");

	if (dialect.separator) {
		size_t size = strnlen(*at, strlen(dialect.separator));

		/* The end of a line has lost its spaces. */
		if (!size || strncmp(*at, dialect.separator, size) != 0 ||
		    dialect.separator[size + strspn(dialect.separator + size, " \t")])
			return false;
		*at += size;
		return true;
	}
	*at += spaces;
	return spaces;
}

static bool ends_field(const char *at, struct dialect dialect)
{
	return !*at || take_separator(&at, dialect);
}

static struct piece take_field(const char **at, struct dialect dialect)
{
	const char *start = *at;

	while (!ends_field(*at, dialect))
		++*at;
	return (struct piece){ start, (size_t)(*at - start) };
}

/* As "%.2f" prints it. */
static bool take_percentage(const char **at, struct dialect dialect, double *value)
{
	const char *end = *at;
	size_t whole = strspn(end, "0123456789");

	/* In "100,0.5" the comma ends a field. */
	if (dialect.is_lenient && whole && text_starts_with(end + whole, dialect.separator) &&
	    strspn(end + whole + 1, "0123456789") != 2) {
		*value = (double)strtoull(end, NULL, 10);
		*at = end + whole;
		return whole == 1 || *end != '0';
	}
	if (!take_decimal(&end, value) || (whole > 1 && **at == '0') ||
	    (!dialect.is_lenient && (size_t)(end - *at) != whole + 3))
		return false;
	*at = end;
	return true;
}

static void skip_variance(const char **at, struct dialect dialect)
{
	const char *end = *at;
	double ignored;

	if (take_separator(&end, dialect) && take_percentage(&end, dialect, &ignored) &&
	    take_word(&end, "%"))
		*at = end;
}

/* Its value is not used, so a spreadsheet may have grouped it or given it decimals. */
static bool take_run_time(const char **at, struct dialect dialect)
{
	if (!take_digits(at))
		return false;
	while (dialect.is_lenient && !ends_field(*at, dialect) &&
	       (strchr("0123456789.,' ", **at) || **at & 0x80))
		++*at;
	return true;
}

static bool parse_separated_tail(const char *at, struct dialect dialect, struct row *row)
{
	double percent;

	skip_variance(&at, dialect);

	const char *rest = at;

	while (take_separator(&rest, dialect))
		continue;
	if (!*rest)
		return true;
	if (!take_separator(&at, dialect) || !take_run_time(&at, dialect) ||
	    !take_separator(&at, dialect) || !take_percentage(&at, dialect, &percent) ||
	    percent > 100)
		return false;
	if (strchr(".,", at[-3]) && !text_starts_with(at - 3, dialect.separator))
		row->decimal_marks = at[-3] == '.' ? "." : ",";
	row->coverage = percent / 100;
	row->columns += 2;
	skip_variance(&at, dialect);
	if (!*at)
		return true;
	/* A metric's value comes next. */
	return take_separator(&at, dialect) &&
	       (ends_field(at, dialect) || strchr("0123456789-", *at) || take_word(&at, "nan") ||
		take_word(&at, "inf"));
}

/* The share of the time ends the line, as (50.00%), [50.00%] or (scaled from 50.00%). */
static bool parse_table_tail(const char *at, struct row *row)
{
	double percent;

	at += strspn(at, " \t");
	if (*at && !strchr("#([", *at))
		return false;
	while ((at = strpbrk(at, "(["))) {
		at++;
		take_word(&at, "scaled from");
		at += strspn(at, " ");
		if (take_decimal(&at, &percent) && percent <= 100 &&
		    (take_word(&at, "%)") || take_word(&at, "%]")))
			row->coverage = percent / 100;
	}
	return true;
}

static bool same_piece(struct piece a, struct piece b)
{
	return a.size == b.size && (!a.size || a.start == b.start);
}

static void add_fit(struct search *search, const struct row *row)
{
	const struct row *found = &search->found;

	if (!search->fits++)
		search->found = *row;
	else if (!same_piece(found->part, row->part))
		search->doubt = "it is ambiguous where the thread's name ends";
	else if (!same_piece(found->event, row->event))
		search->doubt =
			"it is ambiguous whether it holds a unit and an event, or an event and a cgroup";
	else if (!same_piece(found->cgroup, row->cgroup))
		search->doubt = "it is ambiguous whether a number is a cgroup's name or a run time";
}

static void try_tail(struct search *search, const char *at, struct row row)
{
	struct dialect dialect = search->dialect;

	search->reached = AT_TAIL;
	if (!(dialect.separator ? parse_separated_tail(at, dialect, &row) :
				  parse_table_tail(at, &row)))
		return;

	bool has_run_time = dialect.separator && row.coverage >= 0;

	/* perf had the column of units before it had run times. */
	if (!row.unit.start && has_run_time)
		return;
	/* Only a PMU's event has a unit that could be anything. */
	if (!is_known_unit(row.unit) && !has_run_time && !row.cgroup.size &&
	    row.event.start[row.event.size - 1] != '/')
		return;
	if (row.cgroup.size && dialect.separator && !dialect.separator[1] &&
	    (strchr(":-_./", *dialect.separator) || isalpha((unsigned char)*dialect.separator)))
		search->doubt =
			"it is ambiguous where the event's name ends, since names hold the separator too";
	add_fit(search, &row);
}

static void try_event(struct search *search, const char *at, struct row row)
{
	if (!take_event(&at, search->dialect, &row.event) || is_known_unit(row.event) ||
	    piece_is(row.event, "seconds"))
		return;
	take_word(&at, " (msec)");
	try_tail(search, at, row);
	if (!take_separator(&at, search->dialect) ||
	    (!search->dialect.separator && strchr("#([", *at)))
		return;
	row.cgroup = take_field(&at, search->dialect);
	row.columns++;
	if (!row.cgroup.size || row.cgroup.start[row.cgroup.size - 1] != '%')
		try_tail(search, at, row);
}

static bool holds_only_a_metric(const char *at, struct dialect dialect, struct row *row)
{
	if (!dialect.separator)
		return *at && strchr("#([", *at) && parse_table_tail(at, row);
	for (int empty = 0; empty < 3; empty++)
		if (!take_separator(&at, dialect))
			return false;
	return true;
}

static bool may_be_a_unit(struct piece unit)
{
	for (size_t i = 0; i < unit.size; i++)
		if (!isalpha((unsigned char)unit.start[i]) &&
		    !strchr(i ? "%/_0123456789" : "%", unit.start[i]))
			return false;
	return true;
}

/* From the value on. */
static void try_value(struct search *search, const char *at, struct row row)
{
	struct dialect dialect = search->dialect;

	if (!take_value(&at, dialect, &row.value)) {
		if (!search->fits && holds_only_a_metric(at, dialect, &row))
			add_fit(search, &row);
		return;
	}
	if (!take_separator(&at, dialect))
		return;
	/* A thread's name may look like the start of a metric's row. */
	if (search->fits && !search->found.has_count)
		search->fits = 0;
	search->reached = MAX(search->reached, AT_EVENT);
	row.has_count = true;
	row.columns += 2;
	try_event(search, at, row);
	row.unit = take_field(&at, dialect);
	row.columns++;
	if (may_be_a_unit(row.unit) && take_separator(&at, dialect))
		try_event(search, at, row);
}

/* CPU3; or N0, S0, S0-D0-C3 or S0-D0-L3-ID0, and then the number of CPUs in it. */
static void try_topology(struct search *search, const char *at, struct row row)
{
	const char *start = at;
	bool is_cpu = take_word(&at, "CPU");

	if (!(is_cpu || take_word(&at, "S") || take_word(&at, "N")) || !take_digits(&at))
		return;
	while (!is_cpu && at[0] == '-' && isupper((unsigned char)at[1]))
		at += 1 + strspn(at + 1, "CDILS0123456789");
	row.part = (struct piece){ start, (size_t)(at - start) };
	if (!take_separator(&at, search->dialect))
		return;

	size_t before = search->fits;
	const char *rest = at;

	if (!is_cpu && take_digits(&rest) && take_separator(&rest, search->dialect))
		try_value(search, rest, row);

	/* With -A, an event that is summed by core has no number of CPUs. */
	bool fitted = search->fits > before;

	before = search->fits;
	if (is_cpu || strstr(at, "percore"))
		try_value(search, at, row);
	if (fitted && search->fits > before)
		search->doubt =
			"it is ambiguous whether a number counts CPUs or is part of the value";
}

static void try_threads(struct search *search, const char *start, struct row row)
{
	for (const char *dash = start;
	     (dash = strchr(dash, '-')) && dash - start <= THREAD_NAME_BYTES; dash++) {
		const char *at = dash + 1;

		if (!take_digits(&at))
			continue;
		row.part = (struct piece){ start, (size_t)(at - start) };
		if (take_separator(&at, search->dialect))
			try_value(search, at, row);
	}
}

bool row_parse(const char *line, struct dialect dialect, struct row *row, const char **why)
{
	static const char *const obstacles[] = {
		[AT_VALUE] =
			"it has no value that is a number in full, <not counted> or <not supported>",
		[AT_EVENT] = "no event's name follows the value and its unit",
		[AT_TAIL] =
			"what follows the event is not a cgroup, a variance, or a run time with its percentage",
	};
	struct search search = { dialect };
	struct row start = { .coverage = -1 };
	const char *text = line + strspn(line, " "), *at = text;

	if ((take_time(&at, &start.time_ns) || take_word(&at, "summary")) &&
	    take_separator(&at, dialect)) {
		line = at;
	} else {
		start.time_ns = 0;
		if (!dialect.separator)
			line += strspn(line, " \t");
		else if (*dialect.separator != ' ')
			line = text;
	}
	try_value(&search, line, start);
	try_topology(&search, line, start);
	try_threads(&search, line, start);
	*row = search.found;
	row->is_ambiguous = search.doubt;
	*why = search.doubt ? search.doubt : obstacles[search.reached];
	return search.fits && !search.doubt;
}
