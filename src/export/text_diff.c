#include "export/text_diff.h"

#include "base/units.h"
#include "export/text_table.h"

enum {
	/* A change is listed if it is this part of the longer run, or more. */
	LISTED_PART = 200
};

static void write_headline(const struct screen *screen, const struct diff *diff,
			   const char *const names[SIDES])
{
	uint64_t before = diff->sides[BEFORE]->wall_ns, after = diff->sides[AFTER]->wall_ns;
	uint64_t change = MAX(before, after) - MIN(before, after);

	if (!change) {
		screen_paragraph(screen, STRONG, "%s and %s both took %s.", names[BEFORE],
				 names[AFTER], format_duration(after).text);
		return;
	}
	screen_paragraph(screen, STRONG, "%s took %s and %s took %s: %s (%s) %s.", names[BEFORE],
			 format_duration(before).text, names[AFTER], format_duration(after).text,
			 format_duration(change).text, format_share(change, before).text,
			 after > before ? "more" : "less");
}

static void add_amounts(struct grid *grid, enum emphasis emphasis, const uint64_t ns[SIDES])
{
	int64_t growth = growth_ns(ns);

	grid_add(grid, emphasis, "%s%s", growth < 0 ? "-" : "+",
		 format_duration((uint64_t)llabs(growth)).text);
	for (enum diff_side side = BEFORE; side < SIDES; side++)
		grid_add(grid, emphasis, "%s", ns[side] ? format_duration(ns[side]).text : "none");
}

static const char *function_words(const struct change *change)
{
	if (change->function)
		return change->function;
	if (change->kind == CAUSE_RUNQUEUE || change->kind == CAUSE_THROTTLED)
		return "";
	return change->kind == CAUSE_CPU ? "(not sampled)" : "(no stack)";
}

static struct error *write_changes(const struct screen *screen, const struct diff *diff,
				   size_t most_rows)
{
	static const char *const titles[] = { "change", "before",  "after",
					      "kind",	"program", "function" };
	CLEANUP(grid_free)
	struct grid grid = { .name = "changes",
			     .columns = COUNT_OF(titles),
			     .is_right_aligned = { true, true, true } };
	uint64_t rest[SIDES] = { diff->sides[BEFORE]->wall_ns, diff->sides[AFTER]->wall_ns };
	uint64_t least_ns =
		most_rows == SIZE_MAX ? 0 : MAX(rest[BEFORE], rest[AFTER]) / LISTED_PART;
	size_t listed = 0;

	for (size_t i = 0; i < COUNT_OF(titles); i++)
		grid_add(&grid, FAINT, "%s", titles[i]);
	for (; listed < MIN(diff->changes.count, most_rows); listed++) {
		const struct change *change = change_at(diff, listed);

		if ((uint64_t)llabs(growth_ns(change->ns)) < least_ns)
			break;
		add_amounts(&grid, PLAIN, change->ns);
		grid_add(&grid, PLAIN, "%s", cause_kind_words(change->kind));
		grid_add(&grid, PLAIN, "%s", change->program);
		grid_add(&grid, PLAIN, "%s", function_words(change));
		rest[BEFORE] -= change->ns[BEFORE];
		rest[AFTER] -= change->ns[AFTER];
	}
	if (!listed) {
		screen_paragraph(screen, PLAIN,
				 "No cause changed by as much as %s of the run time.",
				 format_share(1, LISTED_PART).text);
		return NULL;
	}
	if (listed < diff->changes.count) {
		add_amounts(&grid, FAINT, rest);
		grid_add(&grid, FAINT, "the rest");
		grid_add(&grid, FAINT, "%s", "");
		grid_add(&grid, FAINT, "%s more", format_count(diff->changes.count - listed).text);
	}
	return grid_print(&grid, screen, 2);
}

static void write_notes(const struct screen *screen, const struct diff *diff,
			const char *const names[SIDES])
{
	if (diff->renamed[BEFORE])
		screen_paragraph(screen, PLAIN, "%s and %s are compared as one program.",
				 diff->renamed[BEFORE], diff->renamed[AFTER]);
	if (diff->blurred)
		screen_paragraph(
			screen, PLAIN,
			"%s lacks symbols and is not known to be the same build in both, so its unnamed functions count as one, %s+?. Record builds with symbols to tell them apart.",
			diff->blurred, diff->blurred);
	for (enum diff_side side = BEFORE; side < SIDES; side++) {
		const struct subject *subject = &diff->sides[side]->subject;
		const struct thread *thread =
			model_thread(diff->sides[side]->model, subject->thread);
		uint32_t failure = diff_own_failure(diff, side), signal = failure & 0x7f;

		if (subject->kind == SUBJECT_SPANS)
			screen_paragraph(
				screen, STRONG,
				"%s holds no command, so its time is that of its slowest `%s` spans, %zu of %zu.",
				names[side], subject->spans.name, subject->spans.count,
				subject->spans.total);
		else if (subject->kind != SUBJECT_COMMAND)
			screen_paragraph(
				screen, STRONG,
				"%s holds no command, so its time is only how long thread %u (%s) was followed.",
				names[side], thread->tid, thread->name);
		else if (subject->is_unfinished)
			screen_paragraph(screen, STRONG,
					 "The command had not finished when %s ended.",
					 names[side]);
		else if (failure)
			screen_paragraph(screen, STRONG, "The command in %s %s %u.", names[side],
					 signal ? "was killed by signal" : "exited with status",
					 signal ? signal : failure >> 8 & 0xff);
	}
}

struct error *text_write_diff(const struct screen *screen, const struct diff *diff,
			      const char *const names[SIDES], size_t most_rows)
{
	write_headline(screen, diff, names);
	putc('\n', screen->out);
	TRY(write_changes(screen, diff, most_rows));
	putc('\n', screen->out);
	write_notes(screen, diff, names);
	for (enum diff_side side = BEFORE; side < SIDES; side++) {
		char source[256];

		snprintf(source, sizeof(source), "(%s)", names[side]);
		text_write_quality(screen, diff->sides[side]->model, source);
	}
	return NULL;
}
