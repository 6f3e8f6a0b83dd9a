/* The critical path: the walk from a subject's end back to its start, across threads. */
#pragma once
#include "analysis/span_choice.h"

/* The name in JSON, and the words for people. */
#define CAUSE_KINDS(KIND)                         \
	KIND(UNKNOWN, "unknown", "unknown")       \
	KIND(CPU, "cpu", "on CPU")                \
	KIND(RUNQUEUE, "runqueue", "run queue")   \
	KIND(THROTTLED, "throttled", "throttled") \
	KIND(TIMER, "timer", "timer")             \
	KIND(DISK, "disk", "disk")                \
	KIND(NETWORK, "network", "network")       \
	KIND(GPU, "gpu", "GPU")                   \
	KIND(STOPPED, "stopped", "stopped")       \
	KIND(EXTERNAL, "external", "external")

#define CAUSE_ENUMERATOR(kind, name, words) CAUSE_##kind,
enum cause_kind {
	CAUSE_KINDS(CAUSE_ENUMERATOR) CAUSE_KIND_COUNT
};

const char *cause_kind_name(enum cause_kind kind);
const char *cause_kind_words(enum cause_kind kind);

/* One wait in the chain from the subject to a cause. Chains are numbered by their last hop. */
struct hop {
	const char *object; /* what it waited on, or NULL */
	uint32_t previous;  /* nearer the subject, or 0 */
	uint32_t thread, stack;
	enum wait_kind wait;

	uint32_t depth;
};

#define EMPTY_HOPS SET_KEYED(struct hop, depth)

static inline const struct hop *hop_at(const struct set *hops, uint32_t via)
{
	return set_item(hops, via);
}

struct step {
	enum cause_kind kind;
	uint32_t thread;
	uint32_t via;
	uint64_t from_ns, to_ns;
	const char *object;	 /* that the wait was on, or the cgroup that throttled; or NULL */
	const struct wait *wait; /* NULL on a CPU, and outside the thread's recorded life */
};

struct step_handler {
	struct error *(*handle)(void *context, const struct step *step);
	void *context;
};

/* The steps come latest first, and cover the subject's time exactly. Their chains go into `hops`.
 */
struct error *path_walk(const struct model *model, const struct subject *subject, struct set *hops,
			struct step_handler handler);

/* The same for each span in turn. Only the path of a span follows stated causes. */
struct error *path_walk_spans(const struct model *model, const struct timed_span *spans,
			      size_t count, struct set *hops, struct step_handler handler);

/* What ended a wait. CAUSE_CPU stands for a recorded thread, whose time the path goes on to follow.
 */
enum cause_kind wait_cause(const struct model *model, const struct wait *wait);

/* What counts as "just before" and "right after". */
#define MOMENT_NS 100000000ULL

/* Whether Ctrl-C or the recording's end came before whatever the wait was for. */
bool wait_was_cut_off(const struct model *model, const struct wait *wait);
