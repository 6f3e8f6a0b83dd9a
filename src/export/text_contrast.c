#include "export/text_contrast.h"

#include "base/text.h"
#include "base/units.h"
#include "export/text_story.h"
#include "export/text_table.h"

#include <inttypes.h>
#include <stdarg.h>

enum {
	ROWS_SHOWN = 5,
	REQUESTS_SHOWN = 3,
	/* In percent of what the slow ones take beyond the median. */
	ROW_SHARE = 3,
};

struct phrase {
	char text[512];
};

__attribute__((format(printf, 2, 3))) static void say(struct phrase *phrase, const char *format,
						      ...)
{
	size_t used = strlen(phrase->text);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(phrase->text + used, sizeof(phrase->text) - used, format, arguments);
	va_end(arguments);
}

void name_span_subject(const struct subject *subject, char *text, size_t size)
{
	const struct span_subject *spans = &subject->spans;
	struct phrase phrase = { "" };

	if (spans->request && spans->total == 1)
		say(&phrase, "Request %" PRIu64 " (`%s`)", spans->request, spans->name);
	else if (spans->total == 1)
		say(&phrase, "The only `%s` span", spans->name);
	else if (spans->count == spans->total)
		say(&phrase, "All %s `%s` spans", format_count(spans->total).text, spans->name);
	else
		say(&phrase, "The slowest %s%sof %s `%s` spans",
		    spans->count > 1 ? format_count(spans->count).text : "",
		    spans->count > 1 ? " " : "", format_count(spans->total).text, spans->name);
	if (spans->request && spans->total > 1)
		say(&phrase, " of request %" PRIu64, spans->request);
	snprintf(text, size, "%s", phrase.text);
}

static void say_place(struct phrase *phrase, const struct model *model,
		      const struct difference *row)
{
	if (!row->function)
		say(phrase, "%s", model_thread(model, row->thread)->name);
	else if (row->caller)
		say(phrase, "`%.120s` ← `%.120s`", row->function, row->caller);
	else
		say(phrase, "`%.120s`", row->function);
}

static void say_lock(struct phrase *phrase, const struct difference *row)
{
	if (row->lock == WAIT_GIL)
		say(phrase, "holds the GIL while it ");
	else if (row->object && !text_starts_with(row->object, "0x"))
		say(phrase, "holds `%.120s` while it ", row->object);
	else if (row->lock)
		say(phrase, "holds a lock while it ");
}

/* What follows "they spend 41 ms more". */
static struct phrase describe(const struct model *model, const struct difference *row)
{
	static const struct {
		const char *own, *other;
	} words[CAUSE_KIND_COUNT] = {
		[CAUSE_CPU] = { "on a CPU", "runs" },
		[CAUSE_RUNQUEUE] = { "waiting for a CPU", "waits for a CPU" },
		[CAUSE_THROTTLED] = { "throttled by a CPU quota", "is throttled" },
		[CAUSE_TIMER] = { "asleep", "sleeps" },
		[CAUSE_DISK] = { "waiting for the disk", "waits for the disk" },
		[CAUSE_NETWORK] = { "waiting for the network", "waits for the network" },
		[CAUSE_GPU] = { "waiting for the GPU", "waits for the GPU" },
		[CAUSE_STOPPED] = { "stopped", "is stopped" },
		[CAUSE_EXTERNAL] = { "waiting for something unrecorded",
				     "waits for something unrecorded" },
		[CAUSE_UNKNOWN] = { "on something unknown", "does something unknown" },
	};
	struct phrase phrase = { "" };

	say(&phrase, "%s%s", row->is_behind ? "behind " : words[row->kind].own,
	    row->is_behind ? "" : " in ");
	say_place(&phrase, model, row);
	if (row->is_behind) {
		say(&phrase, ", which ");
		say_lock(&phrase, row);
		say(&phrase, "%s", words[row->kind].other);
	}
	return phrase;
}

static bool is_notable(const struct contrast *contrast, const uint64_t ns[CONTRAST_SIDES])
{
	return excess_ns(ns) > 0 && excess_ns(ns) >= excess_ns(contrast->mean_ns) / 100 * ROW_SHARE;
}

static struct phrase describe_inner(const struct contrast *contrast, const struct inner_span *row)
{
	struct phrase phrase = { "" };

	say(&phrase, "in the span `%s`",
	    label_at(&contrast->model->spans, (uint32_t)row->label)->name);
	return phrase;
}

struct line {
	const uint64_t *ns;
	struct phrase phrase;
};

/* Lists the causes, or the application's own spans. Returns how many are worth a line. */
static size_t list_lines(const struct contrast *contrast, bool by_span,
			 struct line lines[ROWS_SHOWN])
{
	const struct set *rows = by_span ? &contrast->inner_spans : &contrast->differences;
	size_t count = 0;

	for (; count < MIN(rows->count, ROWS_SHOWN); count++) {
		const struct inner_span *inner = set_item(rows, (uint32_t)count + 1);
		const struct difference *difference = set_item(rows, (uint32_t)count + 1);

		lines[count] = by_span ?
				       (struct line){ inner->ns, describe_inner(contrast, inner) } :
				       (struct line){ difference->ns,
						      describe(contrast->model, difference) };
		if (!is_notable(contrast, lines[count].ns))
			break;
	}
	return count;
}

static void add_lines(struct grid *grid, const struct line *lines, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		grid_add(grid, PLAIN, "%s", format_duration(lines[i].ns[SIDE_SLOW]).text);
		if (grid->columns > 2)
			grid_add(grid, PLAIN, "%s",
				 lines[i].ns[SIDE_TYPICAL] ?
					 format_duration(lines[i].ns[SIDE_TYPICAL]).text :
					 "-");
		grid_add(grid, PLAIN, "%s", lines[i].phrase.text);
	}
}

static struct error *write_lines(const struct screen *screen, const struct contrast *contrast,
				 const struct line *lines, size_t count)
{
	bool compares = contrast->choice.typical_count;
	CLEANUP(grid_free)
	struct grid grid = { .name = "contrast",
			     .columns = compares ? 3 : 2,
			     .is_right_aligned = { true, compares } };

	if (!count)
		return NULL;
	grid_add(&grid, FAINT, compares ? "slow" : "each");
	if (compares)
		grid_add(&grid, FAINT, "median");
	grid_add(&grid, FAINT, "%s", "");
	add_lines(&grid, lines, count);
	TRY(grid_print(&grid, screen, 2));
	putc('\n', screen->out);
	return NULL;
}

static void write_verdict(const struct screen *screen, const struct contrast *contrast,
			  const char *subject, const struct line *largest)
{
	bool is_one = contrast->choice.slow_count == 1;
	struct phrase phrase = { "" };

	if (largest)
		say(&phrase, " The slow %s %s more %s.", is_one ? "one spends" : "ones spend",
		    format_duration((uint64_t)excess_ns(largest->ns)).text, largest->phrase.text);
	screen_paragraph(screen, STRONG, "%s took %s%s, and the median %s.%s", subject,
			 format_duration(contrast->mean_ns[SIDE_SLOW]).text,
			 is_one ? "" : " on average",
			 format_duration(contrast->mean_ns[SIDE_TYPICAL]).text, phrase.text);
}

static void write_next_steps(const struct screen *screen, const struct contrast *contrast)
{
	const struct span_choice *choice = &contrast->choice;
	struct phrase phrase = { "" };
	size_t named = 0;

	for (size_t i = 0; choice->all.count > 1 && i < MIN(choice->slow_count, REQUESTS_SHOWN);
	     i++) {
		const struct timed_span *span = &choice->all.items[i];
		uint64_t request = mark_at(&contrast->model->spans, span->first)->request;

		if (request)
			say(&phrase, "%s%" PRIu64 " (%s)",
			    named++ ? ", " : "--request ID explains one, such as ", request,
			    format_duration(span->to_ns - span->from_ns).text);
	}
	if (named)
		say(&phrase, choice->name_was_guessed ? ". " : ".");
	if (choice->name_was_guessed)
		say(&phrase, "These spans took the most time; --span NAME chooses others.");
	if (*phrase.text) {
		screen_paragraph(screen, PLAIN, "%s", phrase.text);
		putc('\n', screen->out);
	}
}

struct error *text_write_contrast(const struct screen *screen, const struct contrast *contrast,
				  const struct story *story)
{
	const struct explanation *explanation = story->explanation;
	bool has_kernel = contrast->model->target != TARGET_LIBRARY;
	bool compares = contrast->choice.typical_count;
	struct line causes[ROWS_SHOWN], spans[ROWS_SHOWN];
	size_t cause_count = has_kernel && compares ? list_lines(contrast, false, causes) : 0;
	size_t span_count = list_lines(contrast, true, spans);
	const struct line *largest = cause_count ? causes : NULL;
	struct phrase subject;

	name_span_subject(&explanation->subject, subject.text, sizeof(subject.text));
	if (compares)
		write_verdict(screen, contrast, subject.text,
			      !largest && span_count ? spans : largest);
	else if (has_kernel)
		return text_write_story(screen, story);
	else
		screen_paragraph(screen, STRONG, "%s took %s.", subject.text,
				 format_duration(explanation->wall_ns).text);
	putc('\n', screen->out);
	TRY(write_lines(screen, contrast, causes, cause_count));
	/* A lone span would only repeat the subject. */
	if (contrast->inner_spans.count > 1)
		TRY(write_lines(screen, contrast, spans, span_count));
	write_next_steps(screen, contrast);
	if (has_kernel)
		return text_write_story(screen, story);
	text_write_quality(screen, contrast->model, NULL);
	return NULL;
}
