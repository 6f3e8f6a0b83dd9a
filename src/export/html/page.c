#include "export/html/page.h"

#include "base/text.h"
#include "export/formats.h"
#include "export/html/assets.h"

enum {
	ANSWER_WIDTH = 120,
	PARAGRAPH_COLUMNS = 2000
};

static bool buffer_open(struct buffer *buffer)
{
	buffer->out = open_memstream(&buffer->bytes, &buffer->size);
	return buffer->out;
}

static bool buffer_settle(struct buffer *buffer)
{
	return !fflush(buffer->out) && !ferror(buffer->out);
}

static void buffer_free(struct buffer *buffer)
{
	if (buffer->out)
		fclose(buffer->out);
	free(buffer->bytes);
}

struct error *page_open(struct page *page, const struct model *model)
{
	*page = (struct page){ model };
	TRY_ALLOC(buffer_open(&page->data) && buffer_open(&page->plain) &&
		  buffer_open(&page->texts.buffer) && buffer_open(&page->frames.buffer) &&
		  buffer_open(&page->stacks.buffer));
	page->out = page->data.out;
	return NULL;
}

static void write_quoted(struct page *page, FILE *out, const char *text, size_t most_columns)
{
	CLEANUP(buffer_free) struct buffer spelled = { 0 };

	if (buffer_open(&spelled))
		text_print_cut(spelled.out, text, most_columns);
	if (!spelled.out || !buffer_settle(&spelled)) {
		page->lacked_memory = true;
		return;
	}
	putc('"', out);
	for (const char *at = spelled.bytes; *at; at++) {
		/* With no < in it, nothing can end the element that holds the data. */
		if (*at == '<')
			fputs("\\u003c", out);
		else if (*at == '"' || *at == '\\')
			fprintf(out, "\\%c", *at);
		else
			putc(*at, out);
	}
	putc('"', out);
}

void page_write_text(struct page *page, const char *text, size_t most_columns)
{
	if (text)
		write_quoted(page, page->out, text, most_columns);
	else
		fputs("null", page->out);
}

static long pool_bytes(const struct pool *pool)
{
	return ftell(pool->buffer.out);
}

/* The caller writes the item. */
static uint32_t pool_add(struct page *page, struct pool *pool, uint64_t key)
{
	page->lacked_memory |= !map_put(&pool->numbers, key, ++pool->count);
	putc(',', pool->buffer.out);
	return pool->count;
}

uint32_t page_text(struct page *page, const char *text)
{
	struct pool *texts = &page->texts;
	const char *key = text ? strings_add(&page->interned, text) : NULL;
	uint32_t number = (uint32_t)map_get(&texts->numbers, (uintptr_t)key);

	page->lacked_memory |= text && !key;
	if (number || !key)
		return number;

	size_t columns = pool_bytes(texts) < TEXTS_BYTES ? TEXT_COLUMNS : SHORT_TEXT_COLUMNS;

	if (pool_bytes(texts) >= TEXTS_BYTES + SHORT_TEXTS_BYTES && !text_equal(text, "…")) {
		number = page_text(page, "…");
		texts->shortened++;
		page->lacked_memory |= !map_put(&texts->numbers, (uintptr_t)key, number);
		return number;
	}
	texts->shortened += text_width(text) > columns;
	number = pool_add(page, texts, (uintptr_t)key);
	write_quoted(page, texts->buffer.out, text, columns);
	return number;
}

static uint32_t page_frame(struct page *page, const struct frame *frame)
{
	uint32_t number = (uint32_t)map_get(&page->frames.numbers, (uintptr_t)frame);

	if (number)
		return number;
	number = pool_add(page, &page->frames, (uintptr_t)frame);
	fprintf(page->frames.buffer.out, "[%u,", page_text(page, frame->function));
	fprintf(page->frames.buffer.out, "%u,", page_text(page, frame->module));
	fprintf(page->frames.buffer.out, "%u,%u,%d]", page_text(page, frame->file), frame->line,
		!(frame->flags & (FRAME_KERNEL | FRAME_RUNTIME | FRAME_CUT)));
	return number;
}

uint32_t page_stack(struct page *page, uint32_t stack)
{
	const struct stack_table *table = &page->model->stacks;
	const struct frame *telling[TELLING_FRAMES];
	uint32_t number = (uint32_t)map_get(&page->stacks.numbers, stack), depth = 0;
	FILE *out = page->stacks.buffer.out;

	if (number || !stack)
		return number;

	long bytes = pool_bytes(&page->stacks) + pool_bytes(&page->frames);
	uint32_t kept = bytes < STACKS_BYTES ? STACK_FRAMES : 0;

	if (bytes >= STACKS_BYTES + SHORT_STACKS_BYTES) {
		page->stacks.shortened++;
		return 0;
	}
	number = pool_add(page, &page->stacks, stack);
	stack_telling_frames(table, stack, telling);
	fputs("[[", out);
	for (size_t i = 0; i < TELLING_FRAMES && telling[i]; i++)
		fprintf(out, i ? ",%u" : "%u", page_frame(page, telling[i]));
	fputs("],[", out);
	for (; stack; stack = stack_caller(table, stack), depth++)
		if (depth < kept)
			fprintf(out, depth ? ",%u" : "%u",
				page_frame(page, stack_frame(table, stack)));
	fprintf(out, "],%u]", depth);
	page->stacks.shortened += depth > kept;
	return number;
}

static void begin_block(struct page *page)
{
	fputs(page->has_blocks ? ",{" : "{", page->out);
	page->has_blocks = true;
}

static void write_phrase(struct page *page, enum emphasis emphasis, const char *text, size_t most)
{
	static const char *const names[] = {
		[PLAIN] = "plain", [STRONG] = "strong", [FAINT] = "faint"
	};

	putc('[', page->out);
	page_write_text(page, text, most);
	fprintf(page->out, ",\"%s\"]", names[emphasis]);
}

static void on_paragraph(void *context, enum emphasis emphasis, const char *text)
{
	struct page *page = context;

	begin_block(page);
	fputs("\"paragraph\":", page->out);
	write_phrase(page, emphasis, text, PARAGRAPH_COLUMNS);
	putc('}', page->out);
}

static void on_grid(void *context, const struct grid *grid)
{
	struct page *page = context;

	begin_block(page);
	fputs("\"grid\":", page->out);
	page_write_text(page, grid->name ? grid->name : "", TEXT_COLUMNS);
	fputs(",\"rows\":[", page->out);
	for (size_t i = 0; i < grid->cells.count; i++) {
		fputs(!i ? "[" : i % grid->columns ? "," : "],[", page->out);
		write_phrase(page, grid->cells.items[i].emphasis, grid->cells.items[i].text,
			     TEXT_COLUMNS);
	}
	fputs(grid->cells.count ? "]]}" : "]}", page->out);
}

struct screen page_begin_answer(struct page *page)
{
	page->listener = (struct screen_listener){ on_paragraph, on_grid, page };
	fputs(",\"answer\":[", page->out);
	return (struct screen){ page->plain.out, ANSWER_WIDTH, .listener = &page->listener };
}

void page_end_answer(struct page *page)
{
	putc(']', page->out);
}

static void write_as_text_node(FILE *out, const char *text)
{
	for (; *text; text++)
		if (*text == '<' || *text == '&')
			fputs(*text == '<' ? "&lt;" : "&amp;", out);
		else
			putc(*text, out);
}

struct error *page_finish(struct page *page, FILE *out)
{
	TRY_ALLOC(!page->lacked_memory && buffer_settle(&page->data) &&
		  buffer_settle(&page->plain) && buffer_settle(&page->texts.buffer) &&
		  buffer_settle(&page->frames.buffer) && buffer_settle(&page->stacks.buffer));
	fprintf(out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"script-src 'sha256-%s'; style-src 'sha256-%s'; base-uri 'none'; "
		"form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<title>wallpath</title>\n<style>%s</style>\n</head>\n<body>\n",
		page_script_hash, page_style_hash, (const char *)page_style);
	/* Ticket systems often show an attachment with its scripts turned off. */
	fputs("<div id=\"fallback\"><pre id=\"plain\">", out);
	write_as_text_node(out, page->plain.bytes);
	fputs("</pre><p>The graphs need scripts. Save this file and open it in a browser.</p></div>\n",
	      out);
	fprintf(out,
		"<script type=\"application/json\" id=\"data\">{\"version\":\"" WALLPATH_VERSION
		"\",\"texts\":[null%s],\"frames\":[null%s],\"stacks\":[null%s],"
		"\"short_texts\":%u,\"short_stacks\":%u%s}</script>\n",
		page->texts.buffer.bytes, page->frames.buffer.bytes, page->stacks.buffer.bytes,
		page->texts.shortened, page->stacks.shortened, page->data.bytes);
	fprintf(out, "<script type=\"module\">%s</script>\n</body>\n</html>\n",
		(const char *)page_script);
	/* Later, the reason for a failed write is no longer known. */
	return export_write(out, "", 0);
}

static void pool_free(struct pool *pool)
{
	buffer_free(&pool->buffer);
	map_free(&pool->numbers);
}

void page_free(struct page *page)
{
	buffer_free(&page->data);
	buffer_free(&page->plain);
	pool_free(&page->texts);
	pool_free(&page->frames);
	pool_free(&page->stacks);
	strings_free(&page->interned);
}
