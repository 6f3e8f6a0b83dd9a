/* Contended locks, as a table and as a digest that sets each lock's waiters above its holders. */
#include "analysis/cast.h"
#include "analysis/locks.h"
#include "base/units.h"

#include <inttypes.h>

enum {
	CROWD_BY_DEFAULT = 100,
	WAITER_LINES = 2,
	HOLDER_LINES = 3,
	HOLDERS_LISTED = 32,
};

static const char *const state_names[] = {
	[HOLDER_RUNNING] = "running",	 [HOLDER_RELEASING] = "releasing",
	[HOLDER_RUNNABLE] = "runnable",	 [HOLDER_BLOCKED] = "blocked",
	[HOLDER_UNRECORDED] = "unknown", [HOLDER_NEXT] = "next",
};

static const struct object *lock_of(const struct model *model, uint32_t number)
{
	static const struct object unknown = { 0 };

	return number ? object_at(&model->objects, number) : &unknown;
}

static bool is_crowded(const struct view_options *options, const struct crowd *crowd)
{
	return crowd->max_waiters >
	       (options->max_waiters ? options->max_waiters : CROWD_BY_DEFAULT);
}

static const char *address_text(struct strings *texts, uint64_t address)
{
	return address ? strings_format(texts, "0x%" PRIx64, address) : NULL;
}

static struct error *holders_table(const struct contention *contention, const struct lock_sum *sum,
				   uint64_t *listed_ns, struct table **out)
{
	static const struct column columns[] = {
		{ "ns", "time" },   { "thread", "thread" }, { "state", "state" },
		{ "wait", "wait" }, { "object", "on" },	    { "stack", "stack" },
	};
	size_t count;
	const struct holding *holding = contention_holdings(contention, sum, &count);

	TRY(TABLE_NEW(columns, out));
	for (count = MIN(count, HOLDERS_LISTED); count--; *listed_ns += holding++->ns)
		TRY(TABLE_ADD(*out, CELL(NS, holding->ns), CELL(THREAD, holding->thread),
			      text_cell(state_names[holding->state]),
			      text_cell(holding->state == HOLDER_BLOCKED ?
						wait_kind_name(holding->wait) :
						NULL),
			      text_cell(holding->object), CELL(STACK, holding->stack)));
	return NULL;
}

static struct error *locks_table(const struct model *model, const struct view_options *options,
				 struct table **out)
{
	static const struct column columns[] = {
		{ "ns", "time" },
		{ "count", "waits" },
		{ "min_ns", NULL },
		{ "max_ns", "longest" },
		{ "max_at_ns", NULL },
		{ "last_ns", NULL },
		{ "timeouts", NULL },
		{ "lock", "lock" },
		{ "lock_id", NULL },
		{ "address", NULL },
		{ "object", NULL },
		{ "wait", "kind" },
		{ "requeued_to", NULL },
		{ "waiters", NULL },
		{ "max_waiters", "most waiters" },
		{ "crowded", NULL },
		{ "thread", "thread" },
		{ "stack", "stack" },
		{ "histogram", "lengths" },
		{ "holders", "holders" },
		{ "delay_ns", NULL },
		{ "unlisted_ns", NULL },
		{ "idle", NULL },
	};
	CLEANUP(contention_free) struct contention contention = { 0 };

	TRY(contention_find(model, options, &contention));
	TRY(TABLE_NEW(columns, out));
	for (uint32_t number = 1; number <= contention.sums.count; number++) {
		const struct lock_sum *sum = set_item(&contention.sums, number);
		const struct object *lock = lock_of(model, sum->lock);
		const struct crowd *crowd = &contention.crowds[sum->lock];
		const char *moved_to = futex_symbol(model, sum->thread, sum->requeued_to);
		uint64_t listed_ns = sum->delay_ns;
		AUTO(table) *histogram = NULL;
		AUTO(table) *holders = NULL;

		TRY(histogram_table(&sum->histogram, &histogram));
		TRY(holders_table(&contention, sum, &listed_ns, &holders));
		TRY(TABLE_ADD(*out, CELL(NS, sum->ns), CELL(COUNT, sum->count),
			      CELL(NS, sum->min_ns), CELL(NS, sum->max_ns),
			      CELL(NS, sum->max_at_ns - recording_origin_ns(model)),
			      CELL(NS, sum->last_ns), CELL(COUNT, sum->timeouts),
			      text_cell(lock->name), CELL_IF_KNOWN(NUMBER, sum->lock),
			      text_cell(address_text(&(*out)->texts, lock->address)),
			      text_cell(lock->description), text_cell(wait_kind_name(sum->kind)),
			      text_cell(moved_to ? moved_to :
						   address_text(&(*out)->texts, sum->requeued_to)),
			      sum->lock ? CELL(COUNT, crowd->waiters) : NULL_CELL,
			      CELL_IF_KNOWN(COUNT, crowd->max_waiters),
			      CELL(BOOL, is_crowded(options, crowd)), CELL(THREAD, sum->thread),
			      CELL(STACK, sum->stack), TABLE_CELL(&histogram), TABLE_CELL(&holders),
			      CELL(NS, sum->delay_ns), CELL(NS, sum->ns - MIN(sum->ns, listed_ns)),
			      CELL(BOOL, sum->is_idle)));
	}
	return NULL;
}

enum role {
	THE_LOCK,
	WAITERS,
	HOLDERS,
	DELAYS
};

/* One line of the digest. */
struct line {
	const char *program, *function, *caller;
	uint32_t lock;
	uint8_t role, state, wait, padding;

	uint64_t ns, count, max_ns;
	uint64_t lock_ns; /* of its lock's own line, by which they are sorted */
	uint32_t stack;
	struct cast cast;
	struct histogram histogram;
};

struct digest {
	const struct model *model;
	struct set lines;
	struct roster roster;
};

static void digest_free(struct digest *digest)
{
	set_free(&digest->lines);
	roster_free(&digest->roster);
}

static struct error *add_to_line(struct digest *digest, struct line key, uint32_t thread,
				 uint32_t stack, uint64_t ns, struct line **out)
{
	const struct frame *frames[TELLING_FRAMES];

	stack_telling_frames(&digest->model->stacks, stack, frames);
	key.program = key.role == THE_LOCK || key.role == DELAYS ?
			      NULL :
			      model_thread(digest->model, thread)->program;
	key.function = frame_function(frames[0]);
	key.caller = frame_function(frames[1]);

	uint32_t number = set_add(&digest->lines, &key);

	TRY_ALLOC(number);

	struct line *line = *out = set_item(&digest->lines, number);

	line->stack = line->stack ? line->stack : stack;
	line->ns += ns;
	return cast_add(&digest->roster, number, &line->cast, digest->model, thread, ns);
}

static struct error *add_sum(struct digest *digest, const struct contention *contention,
			     const struct lock_sum *sum)
{
	struct line *line = NULL;
	size_t count;

	if (sum->is_idle)
		return NULL;
	TRY(add_to_line(digest, (struct line){ .lock = sum->lock, .role = DELAYS }, sum->thread, 0,
			sum->delay_ns, &line));
	for (enum role role = THE_LOCK; role <= WAITERS; role++) {
		TRY(add_to_line(digest, (struct line){ .lock = sum->lock, .role = role },
				sum->thread, role == THE_LOCK ? 0 : sum->stack, sum->ns, &line));
		line->count += sum->count;
		line->max_ns = MAX(line->max_ns, sum->max_ns);
		histogram_merge(&line->histogram, &sum->histogram);
	}
	for (const struct holding *holding = contention_holdings(contention, sum, &count); count--;
	     holding++)
		TRY(add_to_line(digest,
				(struct line){ .lock = sum->lock,
					       .role = HOLDERS,
					       .state = holding->state,
					       .wait = holding->wait },
				holding->thread, holding->stack, holding->ns, &line));
	return NULL;
}

static int in_reading_order(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	if (a->lock != b->lock)
		return a->lock_ns != b->lock_ns ? COMPARE(b->lock_ns, a->lock_ns) :
						  COMPARE(a->lock, b->lock);
	return a->role != b->role ? COMPARE(a->role, b->role) : COMPARE(b->ns, a->ns);
}

static const char *describe_lock(struct strings *texts, const struct model *model,
				 const struct view_options *options, const struct line *line,
				 const struct crowd *crowd)
{
	const struct object *lock = lock_of(model, line->lock);

	if (!lock->name)
		return "an unknown lock";
	return strings_format(texts, "%s, up to %s waiting%s", lock->name,
			      format_count(crowd->max_waiters).text,
			      is_crowded(options, crowd) ? " (a crowd)" : "");
}

static const char *describe_threads(struct strings *texts, const struct model *model,
				    const struct line *line)
{
	static const char *const doings[] = {
		[HOLDER_RUNNING] = "on CPU",
		[HOLDER_RELEASING] = "briefly",
		[HOLDER_RUNNABLE] = "waiting for a CPU",
		[HOLDER_BLOCKED] = "waiting ",
		[HOLDER_UNRECORDED] = "not recorded",
	};
	const char *who = cast_text(texts, model, &line->cast, false);

	if (line->role == DELAYS)
		return "  once woken, waiting for a CPU";
	if (who && line->role == HOLDERS && line->state == HOLDER_NEXT)
		return strings_format(texts, "  passing to %s", who);
	if (!who || line->role == WAITERS)
		return who ? strings_format(texts, "  %s waited", who) : NULL;
	return strings_format(texts, "  held by %s, %s%s", who, doings[line->state],
			      line->state == HOLDER_BLOCKED ? wait_kind_words(line->wait) : "");
}

static struct error *add_line(struct table *table, const struct model *model,
			      const struct view_options *options,
			      const struct contention *contention, const struct line *line)
{
	struct strings *texts = &table->texts;

	if (line->role == THE_LOCK)
		return TABLE_ADD(table, CELL(NS, line->ns), CELL(COUNT, line->count),
				 CELL(NS, line->max_ns),
				 text_cell(describe_lock(texts, model, options, line,
							 &contention->crowds[line->lock])),
				 text_cell(histogram_sketch(&line->histogram, texts)));
	return TABLE_ADD(table, CELL(NS, line->ns), CELL_IF_KNOWN(COUNT, line->count),
			 CELL_IF_KNOWN(NS, line->max_ns),
			 text_cell(describe_threads(texts, model, line)), CELL(STACK, line->stack));
}

static struct error *locks_digest(const struct model *model, const struct view_options *options,
				  struct table **out)
{
	static const struct column columns[] = {
		{ "ns", "time" },
		{ "count", "waits" },
		{ "max_ns", "longest" },
		{ "who", "lock" },
		{ "where", "lengths, and where" },
	};
	CLEANUP(contention_free) struct contention contention = { 0 };
	CLEANUP(digest_free) struct digest digest = { model, SET_KEYED(struct line, ns) };
	bool wants_all = options->lock || options->most_rows == SIZE_MAX;
	size_t like_lines = 0;

	TRY(contention_find(model, options, &contention));
	for (uint32_t number = 1; number <= contention.sums.count; number++)
		TRY(add_sum(&digest, &contention, set_item(&contention.sums, number)));
	for (uint32_t number = 1; number <= digest.lines.count; number++) {
		struct line *line = set_item(&digest.lines, number);

		line->lock_ns =
			((struct line *)set_item(
				 &digest.lines,
				 set_find(&digest.lines, &(struct line){ .lock = line->lock })))
				->ns;
	}
	set_sort(&digest.lines, in_reading_order);
	TRY(TABLE_NEW(columns, out));
	if (contention.sums.count &&
	    ((struct lock_sum *)set_item(&contention.sums, (uint32_t)contention.sums.count))
		    ->is_idle)
		(*out)->title =
			"Idle workers' semaphores and futexes are left out: `report waits` has them.";
	for (uint32_t number = 1; number <= digest.lines.count; number++) {
		const struct line *line = set_item(&digest.lines, number);

		like_lines = number > 1 && line->role != THE_LOCK && line[-1].role == line->role ?
				     like_lines + 1 :
				     0;
		if (wants_all || (!like_lines && line->role != DELAYS) ||
		    (like_lines < (line->role == WAITERS ? WAITER_LINES : HOLDER_LINES) &&
		     line->ns > line->lock_ns / 100))
			TRY(add_line(*out, model, options, &contention, line));
	}
	return NULL;
}

const struct view locks_view = {
	.name = "locks",
	.summary = "contended locks: who waited, and what the holders did",
	.table = locks_table,
	.digest = locks_digest,
};
