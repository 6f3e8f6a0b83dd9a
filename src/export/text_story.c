#include "export/text_story.h"

#include "base/text.h"
#include "base/units.h"
#include "export/text_contrast.h"
#include "export/text_table.h"

enum {
	LINKS_SHOWN = 5,
	FEW_SAMPLES = 5,
	DESCRIPTION_BYTES = 48
};

static void append_cast(struct grid *grid, const struct model *model, const struct cast *cast,
			bool identify)
{
	CLEANUP(strings_free) struct strings texts = { 0 };
	const char *text = cast_text(&texts, model, cast, identify);

	grid->lacked_memory |= !text;
	grid_append(grid, "%s", text ? text : "");
}

/* An address or a pipe's number tells a reader less than the place beside it does. */
static void append_object(struct grid *grid, const char *object)
{
	if (object && !text_starts_with(object, "0x") && !text_starts_with(object, "pipe:[") &&
	    !text_equal(object, "GIL"))
		grid_append(grid, " (%s)", object);
}

static void add_place(struct grid *grid, const struct frame *const frames[TELLING_FRAMES],
		      bool with_callers)
{
	const struct frame *shown[TELLING_FRAMES] = { frames[0] };

	/* An address alone tells a reader nothing, so it comes with its nearest named caller. */
	if (frames[0] && (with_callers || frames[0]->flags & FRAME_UNNAMED))
		shown[1] = frames[1];
	grid_add(grid, STRONG, "%s", "");
	grid_append_frames(grid, shown);
	grid_add(grid, FAINT, "%s",
		 frames[0] && frames[0]->file ? path_basename(frames[0]->file) : "");
	if (frames[0] && frames[0]->file && frames[0]->line)
		grid_append(grid, ":%u", frames[0]->line);
}

static void begin_link(struct grid *grid, size_t depth)
{
	grid_add(grid, PLAIN, "%*s%s", depth ? 2 * ((int)depth - 1) : 0, "", depth ? "└ " : "");
}

static void append_waker(struct grid *grid, const struct model *model, const struct cause *cause)
{
	if (cause->waker)
		append_cast(grid, model, &(struct cast){ cause->waker, .shares_name = true }, true);
	else if (cause->source == WAKE_RCU)
		grid_append(grid, "an RCU grace period");
	else
		grid_append(grid, cause->source == WAKE_TASK ? "another task" : "an interrupt");
}

static void append_ending(struct grid *grid, const struct model *model, const struct story_row *row)
{
	static const char *const verbs[CAUSE_KIND_COUNT] = {
		[CAUSE_CPU] = "ran",
		[CAUSE_STOPPED] = "was stopped for",
		[CAUSE_THROTTLED] = "was throttled for",
	};
	static const char *const objects[CAUSE_KIND_COUNT] = {
		[CAUSE_RUNQUEUE] = " for a CPU",      [CAUSE_DISK] = " for the disk",
		[CAUSE_NETWORK] = " for the network", [CAUSE_GPU] = " for the GPU",
		[CAUSE_EXTERNAL] = " for ",	      [CAUSE_TIMER] = " for a timeout",
	};
	const struct cause *cause = row->largest;
	struct short_text time = format_duration(row->ns);

	if (cause->kind == CAUSE_TIMER && cause->wait == WAIT_SLEEP)
		grid_append(grid, " slept %s", time.text);
	else if (cause->kind == CAUSE_UNKNOWN && cause->is_blocked)
		grid_append(grid, " waited %s %s", time.text, wait_kind_words(cause->wait));
	else if (cause->kind == CAUSE_UNKNOWN)
		grid_append(grid, " was not recorded for %s", time.text);
	else
		grid_append(grid, " %s %s%s", verbs[cause->kind] ? verbs[cause->kind] : "waited",
			    time.text, objects[cause->kind] ? objects[cause->kind] : "");
	if (cause->kind == CAUSE_EXTERNAL)
		append_waker(grid, model, cause);
	else
		append_object(grid, row->object);
}

static struct error *write_chain(const struct screen *screen, const struct story *story)
{
	const struct model *model = story->explanation->model;
	CLEANUP(grid_free) struct grid grid = { .columns = 3, .name = "chain" };
	const struct frame *frames[TELLING_FRAMES] = { 0 };
	size_t depth = 0, skipped = story->chain.count > LINKS_SHOWN ?
					    story->chain.count - LINKS_SHOWN + 1 :
					    0;

	for (size_t i = 0; i < story->chain.count; i++, depth++) {
		const struct story_link *link = &story->chain.items[i];

		begin_link(&grid, depth);
		if (skipped && i == 1) {
			grid_append(&grid, "… %s more waits", format_count(skipped).text);
			add_place(&grid, (const struct frame *[TELLING_FRAMES]){ 0 }, false);
			i += skipped - 1;
			continue;
		}
		append_cast(&grid, model, &link->cast, i > 0);
		grid_append(&grid, " waited %s", wait_kind_words(link->wait));
		if (link->wait != WAIT_CHILD && link->wait != WAIT_JOIN)
			append_object(&grid, link->object);
		stack_telling_frames(&model->stacks, link->stack, frames);
		add_place(&grid, frames, false);
	}
	begin_link(&grid, depth);
	append_cast(&grid, model, &story->chain_end.cast, depth > 0);
	append_ending(&grid, model, &story->chain_end);
	add_place(&grid, story->chain_end.frames, true);
	return grid_print(&grid, screen, 2);
}

static void append_detail(struct grid *grid, const struct model *model, const struct story_row *row)
{
	const struct cause *cause = row->largest;

	if (cause->kind == CAUSE_RUNQUEUE) {
		grid_append(grid, row->ahead.thread ? "behind " : "while an idle CPU woke up");
		if (row->ahead.thread)
			append_cast(grid, model, &row->ahead, true);
		return;
	}
	if (cause->kind == CAUSE_THROTTLED) {
		grid_append(grid, "by the CPU quota of %s",
			    row->object ? row->object : "its cgroup");
		return;
	}
	if (row->functions > 1) {
		grid_append(grid, "%s smaller functions", format_count(row->functions).text);
		return;
	}
	grid_append_frames(grid, row->frames);
	if (!row->frames[0])
		grid_append(grid, cause->kind == CAUSE_CPU ? "(not sampled)" : "(no stack)");
	append_object(grid, row->object);
	if (cause->kind == CAUSE_EXTERNAL) {
		grid_append(grid, ", woken by ");
		append_waker(grid, model, cause);
	}
	if (cause->never_ended)
		grid_append(grid, ", still waiting at the end");
	if (row->inferred_ns > row->ns / 2)
		grid_append(grid, " (inferred)");
}

static void add_amount(struct grid *grid, enum emphasis emphasis, uint64_t ns, uint64_t wall_ns)
{
	grid_add(grid, emphasis, "%s", format_duration(ns).text);
	grid_add(grid, emphasis, "%s", format_share(ns, wall_ns).text);
}

static struct error *write_rows(const struct screen *screen, const struct story *story)
{
	const struct explanation *explanation = story->explanation;
	CLEANUP(grid_free)
	struct grid grid = { .columns = 5, .is_right_aligned = { true, true }, .name = "causes" };

	array_for_each(row, &story->rows) {
		add_amount(&grid, PLAIN, row->ns, explanation->wall_ns);
		grid_add(&grid, PLAIN, "%s", cause_kind_words(row->largest->kind));
		grid_add(&grid, PLAIN, "%s", "");
		append_cast(&grid, explanation->model, &row->cast, false);
		grid_add(&grid, PLAIN, "%s", "");
		append_detail(&grid, explanation->model, row);
	}
	if (story->unlisted_ns > explanation->wall_ns / 100) {
		add_amount(&grid, FAINT, story->unlisted_ns, explanation->wall_ns);
		grid_add(&grid, FAINT, "the rest");
		grid_add(&grid, FAINT, "%s", "");
		grid_add(&grid, FAINT, "%s", "");
	}
	return grid_print(&grid, screen, 2);
}

/* The start of a long command, cut between characters. */
static int description_bytes(const char *description)
{
	const char *end = description;

	while (*end && end - description < DESCRIPTION_BYTES)
		text_next(&end);
	return (int)(end - description);
}

static void write_headline(const struct screen *screen, const struct story *story)
{
	const struct explanation *explanation = story->explanation;
	const struct subject *subject = &explanation->subject;
	const struct thread *thread = model_thread(explanation->model, subject->thread);
	const char *command =
		explanation->model->description ? explanation->model->description : thread->name;
	struct short_text wall = format_duration(explanation->wall_ns);
	char chain[80];

	snprintf(chain, sizeof(chain), "%s accounts for %s:",
		 story->chain_end.ns > explanation->wall_ns / 2 ? "One chain" : "The largest chain",
		 format_share(story->chain_end.ns, explanation->wall_ns).text);
	if (subject->kind == SUBJECT_SPANS) {
		char spans[256];

		name_span_subject(subject, spans, sizeof(spans));
		screen_paragraph(screen, STRONG, "%s took %s%s. %s", spans, wall.text,
				 subject->spans.count > 1 ? " in all" : "", chain);
		return;
	}
	if (subject->kind != SUBJECT_COMMAND) {
		screen_paragraph(screen, STRONG, "Thread %u (%s) was followed for %s. %s",
				 thread->tid, thread->name, wall.text, chain);
		return;
	}

	int shown = description_bytes(command);
	const char *verb = subject->is_unfinished ? "had not finished after" : "took";

	screen_paragraph(screen, STRONG, "%s%.*s%s %s %s. %s",
			 subject->is_part ? "This part of " : "", shown, command,
			 command[shown] ? "…" : "", subject->is_part ? "took" : verb, wall.text,
			 chain);
}

static void write_choices(const struct screen *screen, const struct explanation *explanation)
{
	const struct subject *subject = &explanation->subject;
	size_t listed = MIN(subject->other_count, COUNT_OF(subject->others)), used = 0;
	char list[COUNT_OF(subject->others) * 80] = "";

	for (size_t i = 0; i < listed && used < sizeof(list); i++) {
		const struct thread *thread =
			model_thread(explanation->model, subject->others[i].thread);

		used += (size_t)snprintf(list + used, sizeof(list) - used, "%s%u (%.32s, busy %s)",
					 i ? ", " : "", thread->tid, thread->name,
					 format_duration(subject->others[i].busy_ns).text);
	}
	if (listed)
		screen_paragraph(
			screen, PLAIN,
			"This thread was the least idle. --thread TID chooses another: %s%s.", list,
			subject->other_count > listed ? ", or one that `wallpath info` lists" : "");
}

static void write_notes(const struct screen *screen, const struct story *story)
{
	const struct explanation *explanation = story->explanation;
	const struct cause *polling = story->polling, *end = story->chain_end.largest;

	if (polling) {
		const struct frame *frames[TELLING_FRAMES];

		stack_telling_frames(&explanation->model->stacks, polling->stack, frames);
		screen_paragraph(
			screen, PLAIN,
			"%s waited %s times for about %s. If that is polling, the real cause is whatever it polls for, which the scheduler cannot see.",
			frame_function(frames[0]) ?
				frames[0]->function :
				model_thread(explanation->model, polling->thread)->name,
			format_count(polling->count).text,
			format_duration(polling->ns / polling->count).text);
	}
	if (end->kind == CAUSE_EXTERNAL && end->waker &&
	    model_thread(explanation->model, end->waker)->pid &&
	    !text_starts_with(model_thread(explanation->model, end->waker)->name, "kworker/"))
		screen_paragraph(
			screen, PLAIN,
			"%s was not recorded. To see what it did, record it too, with -p, --cgroup or --all.",
			model_thread(explanation->model, end->waker)->name);
	if (end->kind == CAUSE_CPU && story->chain_end.frames[0] &&
	    explanation->subject.kind == SUBJECT_COMMAND &&
	    story->chain_end.ns < FEW_SAMPLES * explanation->model->sample_period_ns)
		screen_paragraph(
			screen, PLAIN,
			"So short a run holds too few samples to trust the functions: --frequency takes more.");
	write_choices(screen, explanation);
}

struct error *text_write_story(const struct screen *screen, const struct story *story)
{
	const struct explanation *explanation = story->explanation;
	char unexplained[64];

	write_headline(screen, story);
	putc('\n', screen->out);
	TRY(write_chain(screen, story));
	putc('\n', screen->out);
	TRY(write_rows(screen, story));
	putc('\n', screen->out);
	write_notes(screen, story);
	snprintf(unexplained, sizeof(unexplained), "%s is unexplained.",
		 story->unknown_ns ? format_share(story->unknown_ns, explanation->wall_ns).text :
				     "Nothing");
	text_write_quality(screen, explanation->model, unexplained);
	return NULL;
}
