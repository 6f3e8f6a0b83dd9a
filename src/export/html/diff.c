/* The page of two recordings. */
#include "export/html.h"
#include "export/html/page.h"
#include "export/text_diff.h"

enum {
	ANSWER_ROWS = 10
};

struct error *html_write_diff(FILE *out, struct diff *diff, const char *const names[SIDES])
{
	CLEANUP(page_free) struct page page = { 0 };
	CLEANUP(call_tree_free) struct call_tree tree = EMPTY_CALL_TREE;
	AUTO(table) *changes = NULL;

	TRY(diff_call_tree(diff, &tree));
	TRY(diff_table(diff, &changes));
	TRY(page_open(&page, NULL));

	struct screen screen = page_begin_answer(&page);

	TRY(text_write_diff(&screen, diff, names, ANSWER_ROWS));
	page_end_answer(&page);
	fputs(",\"comparison\":", page.out);
	TRY(page_write_flame(&page, &tree, VIEW_CALLS));
	fputs(",\"changes\":", page.out);
	page_write_table(&page, changes, TABLES_BYTES);
	return page_finish(&page, out);
}
