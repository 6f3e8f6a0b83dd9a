/* Folded stacks, for flame graph tools: "thread;outermost;...;innermost NANOSECONDS". */
#include "base/text.h"
#include "export/formats.h"

#include <inttypes.h>

/* Entries that differ only in their lines or their tids fold into one. */
struct fold {
	const char *name;
	uint64_t outer;

	uint64_t ns;
};

struct names {
	ARRAY(const char *) inner_first;
};

/* The format has no quoting, so a semicolon becomes a colon. */
static void write_name(FILE *out, const char *name)
{
	if (!*name)
		putc('?', out);
	for (const char *at = name; *at;) {
		const char *start = at;
		char character[5] = "";

		text_next(&at);
		memcpy(character, start, (size_t)(at - start));
		text_print(out, *character == ';' ? ":" : character);
	}
}

static struct error *add_entry(struct set *folds, const struct model *model,
			       const struct profile_entry *entry, struct strings *labels,
			       struct names *names)
{
	uint32_t fold = 0;

	names->inner_first.count = 0;
	if (entry->label) {
		const char *label = strings_format(labels, "[%s]", entry->label);

		TRY_ALLOC(label && array_push(&names->inner_first, label));
	}
	for (uint32_t stack = entry->stack; stack; stack = stack_caller(&model->stacks, stack)) {
		const struct frame *frame = stack_frame(&model->stacks, stack);

		TRY_ALLOC(array_push(&names->inner_first,
				     frame->function ? frame->function : frame->module));
	}
	TRY_ALLOC(array_push(&names->inner_first, model_thread(model, entry->thread)->name));
	while (names->inner_first.count) {
		fold = set_add(folds,
			       &(struct fold){ names->inner_first.items[--names->inner_first.count],
					       fold });
		TRY_ALLOC(fold);
	}
	((struct fold *)set_item(folds, fold))->ns += entry->ns;
	return NULL;
}

static struct error *write_fold(FILE *out, const struct set *folds, const struct fold *fold,
				struct names *names)
{
	for (const struct fold *at = fold; at;
	     at = at->outer ? set_item(folds, (uint32_t)at->outer) : NULL)
		TRY_ALLOC(array_push(&names->inner_first, at->name ? at->name : ""));
	while (names->inner_first.count) {
		write_name(out, names->inner_first.items[--names->inner_first.count]);
		putc(names->inner_first.count ? ';' : ' ', out);
	}
	fprintf(out, "%" PRIu64 "\n", fold->ns);
	return NULL;
}

static struct error *write_folded(const struct export_request *request, FILE *out)
{
	CLEANUP(profile_free) struct profile profile = EMPTY_PROFILE;
	CLEANUP(set_free) struct set folds = SET_KEYED(struct fold, ns);
	CLEANUP(strings_free) struct strings labels = { 0 };
	AUTO_ARRAY struct names names = { 0 };

	TRY(request->view->profile(request->model, &request->options, &profile));
	for (size_t i = 0; i < profile.entries.count; i++)
		TRY(add_entry(&folds, request->model, profile_entry(&profile, i), &labels, &names));
	for (uint32_t number = 1; number <= folds.count; number++) {
		const struct fold *fold = set_item(&folds, number);

		if (fold->ns)
			TRY(write_fold(out, &folds, fold, &names));
	}
	return NULL;
}

const struct format folded_format = {
	.name = "folded",
	.summary = "folded stacks, for flame graphs",
	.write = write_folded,
};
