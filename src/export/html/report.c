/* The page of one recording. */
#include "analysis/overview.h"
#include "base/text.h"
#include "export/html.h"
#include "export/html/timeline.h"
#include "export/text_contrast.h"
#include "export/text_story.h"

#include <inttypes.h>

/* A view's share of the budgets, and the first reason why a part of it is missing. */
struct showing {
	struct page *page;
	const struct export_request *request;
	size_t table_bytes, calls;
	struct error *failure;
	size_t tables; /* written so far */
};

static struct error *write_causes(struct page *page, const struct story *story)
{
	const struct explanation *explanation = story->explanation;
	const struct model *model = explanation->model;

	fputs(",\"causes\":[", page->out);
	for (uint32_t row = 1; row <= story->rows.count; row++) {
		CLEANUP(call_tree_free) struct call_tree tree = EMPTY_CALL_TREE;
		enum cause_kind kind = story->rows.items[row - 1].largest->kind;

		for (size_t i = 0; i < explanation->causes.count; i++) {
			const struct cause *cause = cause_at(explanation, i);

			if (story_row_of(story, i) == row)
				TRY(call_tree_add(&tree, &(struct call_source){ &model->stacks },
						  model_thread(model, cause->thread)->program,
						  cause->stack,
						  kind == CAUSE_CPU ? NULL : cause_kind_name(kind),
						  cause->ns));
		}
		fprintf(page->out, "%s{\"kind\":\"%s\",\"flame\":", row > 1 ? "," : "",
			cause_kind_name(kind));
		TRY(page_write_flame(page, &tree, CAUSE_CALLS));
		putc('}', page->out);
	}
	putc(']', page->out);
	return NULL;
}

static bool is_missing(struct showing *showing, struct error *err)
{
	showing->failure = error_first(showing->failure, err);
	return err;
}

/* Writes nothing unless there is a table. */
static void show_table(struct showing *showing, const char *role,
		       struct error *(*make)(const struct model *, const struct view_options *,
					     struct table **))
{
	struct view_options options = showing->request->options;
	AUTO(table) *table = NULL;

	options.most_rows = TABLE_ROWS;
	if (!make || is_missing(showing, make(showing->request->model, &options, &table)) ||
	    (text_equal(role, "section") && !table->title))
		return;
	fprintf(showing->page->out, "%s[\"%s\",", showing->tables++ ? "," : "", role);
	page_write_table(showing->page, table, showing->table_bytes);
	putc(']', showing->page->out);
}

static void show_tables(struct showing *showing, const struct view *view)
{
	show_table(showing, "digest", view->digest);
	show_table(showing, "rows", view->table);
	for (size_t i = 0; i < VIEW_SECTIONS_MAX; i++)
		show_table(showing, "section", view->sections[i].table);
}

static struct error *show_profile(struct showing *showing, const struct view *view)
{
	const struct model *model = showing->request->model;
	CLEANUP(profile_free) struct profile profile = EMPTY_PROFILE;
	CLEANUP(call_tree_free) struct call_tree tree = EMPTY_CALL_TREE;

	if (!view->profile ||
	    is_missing(showing, view->profile(model, &showing->request->options, &profile)))
		return NULL;
	for (size_t i = 0; i < profile.entries.count; i++) {
		const struct profile_entry *entry = profile_entry(&profile, i);

		TRY(call_tree_add(&tree, &(struct call_source){ &model->stacks },
				  model_thread(model, entry->thread)->program, entry->stack,
				  entry->label, entry->ns));
	}
	fputs(",\"flame\":", showing->page->out);
	return page_write_flame(showing->page, &tree, showing->calls);
}

static struct error *write_view(struct showing showing, const struct view *view)
{
	struct page *page = showing.page;

	progress_begin(showing.request->progress, view->summary, 0);
	fputs("{\"name\":", page->out);
	page_write_text(page, view->name, TEXT_COLUMNS);
	fputs(",\"summary\":", page->out);
	page_write_text(page, view->summary, TEXT_COLUMNS);

	bool has_source = !is_missing(&showing, view_check_source(view, page->model));

	fputs(",\"tables\":[", page->out);
	if (has_source)
		show_tables(&showing, view);
	putc(']', page->out);

	struct error *err = has_source ? show_profile(&showing, view) : NULL;

	fputs(",\"missing\":", page->out);
	page_write_text(page, showing.failure ? showing.failure->message : NULL, TEXT_COLUMNS);
	putc('}', page->out);
	return error_first(err, unless_missing(showing.failure));
}

static struct error *write_views(struct page *page, const struct export_request *request,
				 const struct view *const *list)
{
	size_t tables = 0, profiles = 0;

	for (const struct view *const *view = list; *view; view++) {
		tables += !!(*view)->table + !!(*view)->digest;
		for (size_t i = 0; i < VIEW_SECTIONS_MAX; i++)
			tables += !!(*view)->sections[i].table;
		profiles += !!(*view)->profile;
	}
	fputs(",\"views\":[", page->out);
	for (const struct view *const *view = list; *view; view++) {
		if (view != list)
			putc(',', page->out);
		TRY(write_view((struct showing){ page, request, TABLES_BYTES / MAX(tables, 1),
						 VIEW_CALLS / MAX(profiles, 1) },
			       *view));
	}
	putc(']', page->out);
	return NULL;
}

static struct error *write_record(struct page *page, const char *key, const struct model *model,
				  struct error *(*make)(const struct model *, struct table **))
{
	AUTO(table) *record = NULL;

	TRY(make(model, &record));
	fprintf(page->out, ",\"%s\":", key);
	page_write_table(page, record, TABLES_BYTES);
	return NULL;
}

static void write_kinds(struct page *page)
{
	fputs(",\"kinds\":[", page->out);
	for (enum cause_kind kind = 0; kind < CAUSE_KIND_COUNT; kind++)
		fprintf(page->out, "%s[\"%s\",\"%s\"]", kind ? "," : "", cause_kind_name(kind),
			cause_kind_words(kind));
	putc(']', page->out);
}

static struct error *write_answer(struct page *page, const struct story *story,
				  const struct subject_options *options)
{
	CLEANUP(contrast_free) struct contrast contrast = { 0 };
	struct screen screen = page_begin_answer(page);

	if (story->explanation->subject.kind == SUBJECT_SPANS) {
		TRY(contrast_spans(story->explanation, options, &contrast));
		TRY(text_write_contrast(&screen, &contrast, story));
	} else {
		TRY(text_write_story(&screen, story));
	}
	page_end_answer(page);
	return NULL;
}

struct error *html_write_report(const struct export_request *request,
				const struct view *const *list, FILE *out)
{
	const struct model *model = request->model;
	CLEANUP(explanation_free) struct explanation explanation = { 0 };
	CLEANUP(story_free) struct story story = { 0 };
	CLEANUP(page_free) struct page page = { 0 };

	progress_begin(request->progress, "following the critical path", 0);
	TRY(explain(model, &request->options.subject, &explanation));
	TRY(story_tell(&explanation, &story));
	TRY(page_open(&page, model));
	TRY(write_answer(&page, &story, &request->options.subject));
	write_kinds(&page);
	fprintf(page.out, ",\"is_part\":%s", explanation.subject.is_part ? "true" : "false");
	fprintf(page.out, ",\"wall_ns\":%" PRIu64 ",\"spans\":%zu", explanation.wall_ns,
		explanation.subject.spans.count);
	TRY(write_record(&page, "quality", model, quality_record));
	TRY(write_record(&page, "recording", model, recording_record));
	TRY(write_record(&page, "hardware", model, hardware_record));
	TRY(write_causes(&page, &story));
	fputs(",\"timeline\":", page.out);
	TRY(page_write_timeline(&page, request, list, &story));
	TRY(write_views(&page, request, list));
	return page_finish(&page, out);
}

static struct error *write_html(const struct export_request *request, FILE *out)
{
	return html_write_report(request, views, out);
}

const struct format html_format = {
	.name = "html",
	.summary = "one page with the answer, a timeline, flame graphs and tables",
	.write = write_html,
};
