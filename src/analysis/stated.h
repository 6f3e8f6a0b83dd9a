/* How far the critical path trusts a cause that the application stated. */
#pragma once
#include "analysis/subject.h"

enum stated_role {
	STATED_IGNORED, /* the cause was long past, and the thread had work of its own */
	STATED_QUEUE,	/* the work came to this thread, and lay in a queue until the effect */
	STATED_AWAITED, /* the thread had the work already, and polled or spun for the cause */
};

struct stated_verdict {
	enum stated_role role;
	uint32_t stack;	   /* at which it waited, or 0 */
	uint64_t since_ns; /* from when it waited, as far as is known */
};

/* `is_elsewhere`: the thread is known to be at other work, which the subject only waits behind. */
struct stated_verdict stated_judge(const struct model *model, const struct subject *subject,
				   uint32_t thread, const struct stated_cause *stated,
				   bool is_elsewhere);

/* Whether this wake-up brought a span, with no stated cause, from the thread that began it. */
bool brought_span(const struct model *model, const struct subject *subject,
		  const struct thread *thread, const struct wait *wait);
