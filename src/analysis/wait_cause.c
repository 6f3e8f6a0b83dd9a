/* The kinds of cause, and which of them ended a wait. */
#include "analysis/path.h"
#include "base/text.h"

#define CAUSE_TEXTS(kind, name, words) [CAUSE_##kind] = { name, words },
static const struct {
	const char *name, *words;
} texts[] = { CAUSE_KINDS(CAUSE_TEXTS) };

const char *cause_kind_name(enum cause_kind kind)
{
	return texts[kind].name;
}

const char *cause_kind_words(enum cause_kind kind)
{
	return texts[kind].words;
}

bool wait_was_cut_off(const struct model *model, const struct wait *wait)
{
	const struct arrival *arrival = arrival_of(model, wait);

	if (!wait->arrival)
		return true;
	/* Ctrl-C reaches the target a moment before it ends the recording. */
	return model->stop_reason == STOP_SIGNAL && model->target == TARGET_COMMAND &&
	       arrival->source == WAKE_TASK && !thread_is_recorded(model, arrival->waker) &&
	       wait->woken_ns + MOMENT_NS > model->end_ns &&
	       wait->woken_ns - wait->left_ns > MOMENT_NS;
}

enum cause_kind wait_cause(const struct model *model, const struct wait *wait)
{
	const struct departure *departure = departure_of(model, wait);
	const struct arrival *arrival = arrival_of(model, wait);

	if (departure->state == STATE_UNKNOWN)
		return CAUSE_UNKNOWN;
	if (departure->state == STATE_STOPPED)
		return CAUSE_STOPPED;
	/* Most of an fsync on ext4 is a plain wait for the journal's thread. */
	if (departure->state == STATE_IO_WAIT || arrival->source == WAKE_BLOCK ||
	    (arrival->waker &&
	     text_starts_with(model_thread(model, arrival->waker)->name, "jbd2/")))
		return CAUSE_DISK;
	if (wait_was_cut_off(model, wait))
		return departure->kind == WAIT_SLEEP ? CAUSE_TIMER : CAUSE_UNKNOWN;
	switch (arrival->source) {
	case WAKE_TASK:
		return thread_is_recorded(model, arrival->waker) ? CAUSE_CPU : CAUSE_EXTERNAL;
	case WAKE_TIMER:
		/* It was waiting for a holder that could not be told, and not for the time to pass.
		 */
		return departure->kind == WAIT_GIL ? CAUSE_UNKNOWN : CAUSE_TIMER;
	case WAKE_NETWORK:
		return CAUSE_NETWORK;
	case WAKE_NONE:
		/* The kernel left the wake-up out, but a sleep has only its timer to wait for. */
		return departure->kind == WAIT_SLEEP ? CAUSE_TIMER : CAUSE_UNKNOWN;
	default:
		if (departure->kind == WAIT_SOCKET)
			return CAUSE_NETWORK;
		return departure->kind == WAIT_FILE && arrival->source == WAKE_DEVICE ?
			       CAUSE_DISK :
			       CAUSE_EXTERNAL;
	}
}
