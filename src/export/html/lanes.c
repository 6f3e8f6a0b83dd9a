#include "export/html/lanes.h"

#include "base/text.h"

#include <inttypes.h>

enum {
	THREAD_LANES = 400,
	LANES_MAX = 600
};

struct lane {
	const char *track; /* NULL for a thread's states */
	uint64_t owner;	   /* a thread as it was before any exec, or 0 */

	uint32_t thread; /* the owner's longest life, which names it */
};

struct claim {
	uint32_t owner, longest;
	uint64_t path_ns, cpu_ns;
};

static int stronger_claim_first(const void *left, const void *right)
{
	const struct claim *a = left, *b = right;

	if (a->path_ns != b->path_ns)
		return COMPARE(b->path_ns, a->path_ns);
	return a->cpu_ns != b->cpu_ns ? COMPARE(b->cpu_ns, a->cpu_ns) : COMPARE(a->owner, b->owner);
}

static uint64_t life_ns(const struct thread *thread)
{
	return thread->last_ns - thread->first_ns;
}

static void stake_claims(const struct explanation *explanation, const struct filter *filter,
			 struct claim *claims)
{
	const struct model *model = explanation->model;

	array_for_each(thread, &model->threads) {
		uint32_t number = thread_number(model, thread);
		uint32_t owner = thread_first_life(model, number);
		struct claim *claim = &claims[owner];
		uint64_t cpu_ns = life_ns(thread);

		if (!filter_takes_thread(filter, thread) ||
		    thread->last_ns < explanation->subject.from_ns ||
		    thread->first_ns > explanation->subject.to_ns)
			continue;
		array_for_each(wait, &thread->waits)
			cpu_ns -= MIN(cpu_ns, wait->ran_ns - wait->left_ns);
		if (!claim->owner || life_ns(thread) > life_ns(model_thread(model, claim->longest)))
			claim->longest = number;
		claim->owner = owner;
		claim->cpu_ns += cpu_ns;
	}
	for (size_t i = 0; i < explanation->causes.count; i++) {
		const struct cause *cause = cause_at(explanation, i);

		claims[thread_first_life(model, cause->thread)].path_ns += cause->ns;
	}
}

struct error *lanes_choose(const struct explanation *explanation, const struct filter *filter,
			   struct lanes *lanes)
{
	const struct model *model = explanation->model;
	size_t count = model->threads.count + 1;
	AUTO_FREE struct claim *claims = calloc(count, sizeof(*claims));

	*lanes = (struct lanes){ SET_KEYED(struct lane, thread) };
	lanes->of_thread = calloc(count, sizeof(*lanes->of_thread));
	TRY_ALLOC(claims && lanes->of_thread);
	stake_claims(explanation, filter, claims);
	qsort(claims, count, sizeof(*claims), stronger_claim_first);
	for (const struct claim *claim = claims; claim < claims + count; claim++) {
		if (!claim->owner)
			continue;
		if (lanes->all.count == THREAD_LANES) {
			lanes->threads_left_out++;
			continue;
		}

		struct lane *lane = set_put(&lanes->all, &(struct lane){ NULL, claim->owner });

		TRY_ALLOC(lane);
		lane->thread = claim->longest;
	}
	for (uint32_t number = 1; number < count; number++)
		lanes->of_thread[number] = set_find(
			&lanes->all, &(struct lane){ NULL, thread_first_life(model, number) });
	return NULL;
}

struct error *lanes_place(struct lanes *lanes, const struct track *track, uint32_t *lane)
{
	uint32_t base = lanes->of_thread[track->thread];
	struct lane key = { track->name };

	*lane = base;
	if (track->thread && (!base || text_equal(track->name, "state")))
		return NULL;
	if (base)
		key = *(struct lane *)set_item(&lanes->all, base);
	key.track = track->name;
	*lane = set_find(&lanes->all, &key);
	if (*lane)
		return NULL;
	if (lanes->all.count == LANES_MAX) {
		lanes->tracks_left_out++;
		return NULL;
	}
	*lane = set_add(&lanes->all, &key);
	TRY_ALLOC(*lane);
	*(struct lane *)set_item(&lanes->all, *lane) = key;
	return NULL;
}

void page_write_lanes(struct page *page, const struct lanes *lanes)
{
	fprintf(page->out, ",\"threads_left_out\":%u,\"tracks_left_out\":%u,\"lanes\":[",
		lanes->threads_left_out, lanes->tracks_left_out);
	for (uint32_t number = 1; number <= lanes->all.count; number++) {
		const struct lane *lane = set_item(&lanes->all, number);
		const struct thread *thread =
			lane->thread ? model_thread(page->model, lane->thread) : NULL;

		fprintf(page->out, "%s{\"order\":%" PRIu64 ",\"tid\":%u,\"command\":%u,\"name\":",
			number > 1 ? "," : "", lane->owner, thread ? thread->tid : 0,
			page_text(page, thread ? thread->command : NULL));
		page_write_text(page, thread ? thread->name : NULL, LABEL_COLUMNS);
		fputs(",\"track\":", page->out);
		page_write_text(page, lane->track, LABEL_COLUMNS);
		putc('}', page->out);
	}
	putc(']', page->out);
}

void lanes_free(struct lanes *lanes)
{
	set_free(&lanes->all);
	free(lanes->of_thread);
}
