#include "analysis/overview.h"
#include "cli/flags.h"
#include "export/json.h"
#include "export/text_contrast.h"
#include "export/text_story.h"

static const struct syntax syntax = {
	.usage = "TARGET\n[FILE]",
	.about =
		"Explains what set the run time: follows the waits, across threads and processes, to their causes."
		"\vWith a COMMAND the answer goes to standard error, and the exit status is the command's.",
	.groups = FLAGS_TARGET | FLAGS_RECORDING | FLAGS_SUBJECT | FLAGS_RESULT | FLAGS_DURATIONS,
};

static struct error *subject_record(const struct explanation *explanation, struct table **out)
{
	static const struct column columns[] = {
		{ "kind" }, { "thread" }, { "from_ns" }, { "to_ns" }
	};
	static const char *const kinds[] = {
		[SUBJECT_COMMAND] = "command",
		[SUBJECT_THREAD] = "thread",
		[SUBJECT_BUSIEST_THREAD] = "least_idle_thread",
		[SUBJECT_SPANS] = "spans",
	};
	const struct subject *subject = &explanation->subject;
	uint64_t origin_ns = recording_origin_ns(explanation->model);

	TRY(TABLE_NEW(columns, out));
	return TABLE_ADD(*out, text_cell(kinds[subject->kind]), CELL(THREAD, subject->thread),
			 CELL(NS, subject->from_ns - origin_ns),
			 CELL(NS, subject->to_ns - origin_ns));
}

/* `contrast` is NULL unless the subject is spans. */
static struct error *print_json(FILE *out, const struct explanation *explanation,
				const struct contrast *contrast)
{
	static const struct column columns[] = { { "schema" },	  { "wall_ns" }, { "subject" },
						 { "causes" },	  { "quality" }, { "spans" },
						 { "comparison" } };
	AUTO(table) *subject = NULL;
	AUTO(table) *causes = NULL;
	AUTO(table) *quality = NULL;
	AUTO(table) *spans = NULL;
	AUTO(table) *comparison = NULL;
	AUTO(table) *answer = NULL;

	TRY(subject_record(explanation, &subject));
	TRY(causes_table(explanation, &causes));
	TRY(quality_record(explanation->model, &quality));
	if (contrast) {
		TRY(slow_spans_table(contrast, &spans));
		TRY(contrast_record(contrast, &comparison));
	}
	TRY(TABLE_NEW(columns, &answer));
	TRY(TABLE_ADD(answer, CELL(NUMBER, JSON_SCHEMA), CELL(NS, explanation->wall_ns),
		      RECORD_CELL(&subject), TABLE_CELL(&causes), RECORD_CELL(&quality),
		      spans ? TABLE_CELL(&spans) : NULL_CELL,
		      comparison ? RECORD_CELL(&comparison) : NULL_CELL));
	json_write_record(out, explanation->model, answer);
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	AUTO(model) *model = NULL;
	CLEANUP(explanation_free) struct explanation explanation = { 0 };
	CLEANUP(story_free) struct story story = { 0 };
	CLEANUP(contrast_free) struct contrast contrast = { 0 };

	TRY(parse_arguments(invocation, &syntax, NULL));
	TRY(obtain_model(invocation, 0, &model));
	TRY(explain(model, &invocation->view.subject, &explanation));

	bool is_spans = explanation.subject.kind == SUBJECT_SPANS;

	if (is_spans)
		TRY(contrast_spans(&explanation, &invocation->view.subject, &contrast));
	if (invocation->wants_json)
		return print_json(invocation->screen.out, &explanation,
				  is_spans ? &contrast : NULL);
	TRY(story_tell(&explanation, &story));
	if (is_spans)
		return text_write_contrast(&invocation->screen, &contrast, &story);
	TRY(text_write_story(&invocation->screen, &story));
	if (model->spans.marks.count)
		screen_paragraph(
			&invocation->screen, PLAIN,
			"The recording holds spans: `report spans` lists them, and --span NAME explains the slow ones.");
	return NULL;
}

const struct subcommand why_command = { "why", "explain what set the run time", run };
