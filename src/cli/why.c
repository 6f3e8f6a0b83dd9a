#include "analysis/overview.h"
#include "cli/flags.h"
#include "cli/progress_line.h"
#include "export/html.h"
#include "export/json.h"
#include "export/text_contrast.h"
#include "export/text_story.h"

enum {
	KEY_HTML = OWN_FLAG
};

static struct error *take(void *html_path, int key, const char *value)
{
	*(const char **)html_path = value;
	return *value ? NULL : error_new("the path is empty");
}

static const struct argp_option flags[] = {
	{ "html", KEY_HTML, "FILE", 0, "also write a page with a timeline and flame graphs", 5 },
	{ 0 },
};

static const struct syntax syntax = {
	.usage = "TARGET\n[FILE]",
	.about =
		"Explains what set the run time: follows the waits, across threads and processes, to their causes."
		"\vWith a COMMAND the answer goes to standard error, and the exit status is the command's.",
	.groups = FLAGS_TARGET | FLAGS_RECORDING | FLAGS_SUBJECT | FLAGS_RESULT | FLAGS_DURATIONS,
	.flags = flags,
	.take = take,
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

static struct error *print_answer(struct invocation *invocation, const struct model *model)
{
	CLEANUP(explanation_free) struct explanation explanation = { 0 };
	CLEANUP(story_free) struct story story = { 0 };
	CLEANUP(contrast_free) struct contrast contrast = { 0 };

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

static struct error *write_page(struct invocation *invocation, const struct model *model,
				struct out_file *page)
{
	CLEANUP(progress_line_end) struct progress_line line = { 0 };
	struct export_request request = { model, .options = invocation->view,
					  .progress = progress_line_start(&line, page->stream) };

	/* The answer need not wait for the page, nor be lost with it. */
	TRY(out_file_commit(&invocation->result));
	TRY(html_write_report(&request, views, page->stream));
	return out_file_commit(page);
}

static struct error *run(struct invocation *invocation)
{
	AUTO(model) *model = NULL;
	CLEANUP(out_file_close) struct out_file page = { 0 };
	const char *html_path = NULL;

	TRY(parse_arguments(invocation, &syntax, &html_path));
	if (html_path)
		TRY(open_page(invocation, html_path,
			      invocation->operands.count ? invocation->operands.items[0] :
							   invocation->record.output_path,
			      &page));
	TRY(obtain_model(invocation, 0, &model));
	TRY(print_answer(invocation, model));
	return html_path ? write_page(invocation, model, &page) : NULL;
}

const struct subcommand why_command = { "why", "explain what set the run time", run };
