/* Flame graphs, for a page. */
#include "export/html/page.h"

#include <inttypes.h>

struct width {
	uint64_t ns;
	uint32_t call;
};

/* What becomes of a call. The first stands for the root. */
struct fate {
	uint32_t number; /* on the page, or 0 if it is summed under its caller */
	bool is_kept;
	uint64_t small_ns[2]; /* of its callees that are not kept */
};

/* A caller is at least as wide as its callees and is numbered before them, so it comes first. */
static int wider_first(const void *left, const void *right)
{
	const struct width *a = left, *b = right;

	return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->call, b->call);
}

static struct error *keep_widest(const struct call_tree *tree, size_t most, struct fate *fates)
{
	AUTO_ARRAY ARRAY(struct width) widths = { 0 };

	for (uint32_t number = 1; number <= tree->calls.count; number++) {
		const struct call_node *call = call_at(tree, number);

		TRY_ALLOC(array_push(&widths,
				     (struct width){ MAX(call->ns[0], call->ns[1]), number }));
	}
	array_sort(&widths, wider_first);
	fates[0].is_kept = true;
	for (size_t i = 0; i < MIN(most, widths.count); i++)
		fates[widths.items[i].call].is_kept = true;
	return NULL;
}

static void write_call(struct page *page, uint32_t caller, const char *name, enum call_kind kind,
		       const uint64_t ns[2])
{
	fprintf(page->out, ",[%u,%u,%u,%" PRIu64, caller, page_text(page, name), kind, ns[0]);
	if (ns[1])
		fprintf(page->out, ",%" PRIu64, ns[1]);
	putc(']', page->out);
}

struct error *page_write_flame(struct page *page, const struct call_tree *tree, size_t most_calls)
{
	AUTO_FREE struct fate *fates = calloc(tree->calls.count + 1, sizeof(*fates));
	uint32_t kept = 0;

	TRY_ALLOC(fates);
	TRY(keep_widest(tree, most_calls, fates));
	fprintf(page->out, "{\"calls\":[[0,0,%u,%" PRIu64 ",%" PRIu64 "]", CALL_GAP, tree->ns[0],
		tree->ns[1]);
	for (uint32_t number = 1; number <= tree->calls.count; number++) {
		const struct call_node *call = call_at(tree, number);
		struct fate *caller = &fates[call->caller];

		if (fates[number].is_kept) {
			fates[number].number = ++kept;
			write_call(page, caller->number, call->name, call->kind, call->ns);
		} else {
			caller->small_ns[0] += call->ns[0];
			caller->small_ns[1] += call->ns[1];
		}
	}
	for (const struct fate *fate = fates; fate <= fates + tree->calls.count; fate++)
		if (fate->is_kept && (fate->small_ns[0] || fate->small_ns[1]))
			write_call(page, fate->number, "[smaller calls]", CALL_GAP, fate->small_ns);
	fprintf(page->out, "],\"merged\":%zu}", tree->calls.count - kept);
	return NULL;
}
