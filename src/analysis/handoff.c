#include "analysis/handoff.h"

#include <signal.h>

enum {
	/* A thread that ends within this part of its life of being waited for was told to stop. */
	COINCIDENCE = 100,
	/* So many like sleeps in a row, before the last, are a polling loop. */
	POLLING_SLEEPS = 2,
	/* Overlapped work may be this many times as long as the wait that follows it. */
	OVERLAP_PER_WAIT = 4,
	PIPE_OVERLAP_PER_WAIT = 10,
	/* A thread that works for less than this part of its waits is only waiting. */
	IDLE_WORK = 10,
	SAMPLES_COMPARED = 64,
};

struct case_file {
	const struct model *model;
	const struct thread *waiter, *waker;
	const struct wait *wait;
	enum wait_kind kind;
	uint64_t floor_ns;
};

static uint64_t blocked_ns(const struct wait *wait)
{
	return wait->woken_ns - wait->left_ns;
}

/* The latest wait before index `end` in which the thread blocked, if it ended after `floor_ns`. */
static const struct wait *blocked_before(const struct model *model, const struct thread *thread,
					 size_t end, uint64_t floor_ns)
{
	while (end-- && thread->waits.items[end].ran_ns > floor_ns)
		if (departure_of(model, &thread->waits.items[end])->state != STATE_RUNNABLE)
			return &thread->waits.items[end];
	return NULL;
}

static const struct wait *previous(const struct model *model, const struct thread *thread,
				   const struct wait *wait, uint64_t floor_ns)
{
	return blocked_before(model, thread, (size_t)(wait - thread->waits.items), floor_ns);
}

/* The wait before this one, if it timed out at the same place and little was done in between. */
static const struct wait *earlier_timeout(const struct model *model, const struct thread *thread,
					  const struct wait *wait, uint64_t floor_ns)
{
	const struct wait *earlier = previous(model, thread, wait, floor_ns);

	if (!earlier || arrival_of(model, earlier)->source != WAKE_TIMER)
		return NULL;

	const struct departure *now = departure_of(model, wait),
			       *then = departure_of(model, earlier);
	uint64_t work_ns = wait->left_ns - earlier->ran_ns;

	for (const struct wait *preempted = earlier + 1; preempted < wait; preempted++)
		work_ns -= preempted->ran_ns - preempted->left_ns;
	if (!now->stack || work_ns > blocked_ns(earlier) / IDLE_WORK + 100000)
		return NULL;
	return stack_skip(&model->stacks, now->stack, FRAME_KERNEL) ==
			       stack_skip(&model->stacks, then->stack, FRAME_KERNEL) ?
		       earlier :
		       NULL;
}

static bool is_polling(const struct model *model, const struct thread *thread,
		       const struct wait *wait)
{
	if (arrival_of(model, wait)->source != WAKE_TIMER)
		return false;
	for (int i = 0; wait && i < POLLING_SLEEPS; i++)
		wait = earlier_timeout(model, thread, wait, 0);
	return wait;
}

static bool was_woken_by_waker(const struct case_file *file, const struct wait *wait)
{
	return wait &&
	       arrival_of(file->model, wait)->waker == thread_number(file->model, file->waker);
}

/* Whether an exiting waker had all but nothing left to do when the wait began. */
static bool was_told_to_stop(const struct case_file *file)
{
	const struct model *model = file->model;
	const struct wait *wait = file->wait;
	uint64_t since_ns = MAX(file->floor_ns, file->waker->first_ns),
		 needed_ns = blocked_ns(wait);
	uint32_t signal = file->waker->exit_status & 0x7f;

	if (since_ns >= wait->left_ns)
		return false;
	/* How long a killed process takes to go says nothing of the work that it was at. */
	if (signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP)
		return true;

	uint64_t slack_ns = (wait->left_ns - since_ns) / COINCIDENCE;
	size_t index = array_lower_bound(&file->waker->waits, ran_ns, wait->left_ns + 1);

	/* It has just delivered a result, so its end is no surprise. */
	if (was_woken_by_waker(file,
			       previous(model, file->waiter, wait, wait->left_ns - 5 * slack_ns)))
		return false;
	for (; index < file->waker->waits.count &&
	       file->waker->waits.items[index].left_ns < wait->woken_ns;
	     index++) {
		const struct wait *pause = &file->waker->waits.items[index];
		bool is_last_poll =
			pause->left_ns <= wait->left_ns && is_polling(model, file->waker, pause);
		uint64_t from_ns =
			MAX(is_last_poll ? pause->left_ns : pause->woken_ns, wait->left_ns);
		uint64_t to_ns = MIN(pause->ran_ns, wait->woken_ns);

		needed_ns -= MIN(needed_ns, to_ns - MIN(from_ns, to_ns));
	}
	return needed_ns <= slack_ns;
}

/*
 * A Python thread releases whoever joins it just before it exits. A short join says little: one
 * that was told to stop still has to get the GIL.
 */
static bool is_long_join(const struct case_file *file)
{
	return file->kind == WAIT_JOIN && blocked_ns(file->wait) >= LONG_WAIT_NS &&
	       file->waker->first_ns + OVERLAP_PER_WAIT * blocked_ns(file->wait) >=
		       file->wait->left_ns;
}

struct work {
	uint64_t paths[SAMPLES_COMPARED];
	size_t count;
};

/* The user's own functions, without lines. The innermost ones vary within one piece of work. */
static uint64_t call_path(const struct stack_table *stacks, uint32_t stack)
{
	uint64_t hash = 0;

	for (stack = stack_lead(stacks, stack); stack; stack = stack_caller(stacks, stack))
		hash = hash_mix(hash, (uintptr_t)stack_frame(stacks, stack)->function);
	return hash;
}

static void sample_work(const struct case_file *file, uint64_t from_ns, uint64_t to_ns,
			struct work *work)
{
	size_t first = array_lower_bound(&file->waker->samples, time_ns, from_ns);
	size_t total =
		array_lower_bound(&file->waker->samples, time_ns, MAX(from_ns, to_ns)) - first;

	work->count = MIN(total, SAMPLES_COMPARED);
	for (size_t i = 0; i < work->count; i++) {
		const struct sample *sample =
			&file->waker->samples.items[first + i * total / work->count];

		work->paths[i] = call_path(&file->model->stacks,
					   model_stack(file->model, sample->raw_stack));
	}
}

enum likeness {
	TOO_FEW_SAMPLES,
	SAME_WORK,
	OTHER_WORK
};

/* Whether most of what the waker did during the wait, it also did in another range. */
static enum likeness compare_work(const struct case_file *file, uint64_t from_ns, uint64_t to_ns)
{
	struct work during, other;
	size_t matched = 0;

	if (to_ns - from_ns < file->model->sample_period_ns)
		return TOO_FEW_SAMPLES;
	sample_work(file, file->wait->left_ns, file->wait->woken_ns, &during);
	sample_work(file, from_ns, to_ns, &other);
	if (!during.count || other.count < 2)
		return TOO_FEW_SAMPLES;
	for (size_t i = 0; i < during.count; i++) {
		size_t j = 0;

		while (j < other.count && other.paths[j] != during.paths[i])
			j++;
		matched += j < other.count;
	}
	return 2 * matched > during.count ? SAME_WORK : OTHER_WORK;
}

/* When the waiter gave the waker the job that it has been at ever since, or 0. */
static uint64_t job_start_ns(const struct case_file *file)
{
	const struct model *model = file->model;
	const struct wait *wait = file->wait;
	uint64_t earliest_ns =
		wait->left_ns - MIN(wait->left_ns, OVERLAP_PER_WAIT * blocked_ns(wait));
	size_t end = array_lower_bound(&file->waker->waits, left_ns, wait->woken_ns);
	const struct wait *rest = blocked_before(model, file->waker, end, earliest_ns);
	const struct thread *born =
		model_thread(model, thread_first_life(model, thread_number(model, file->waker)));
	uint64_t start_ns = rest ? rest->woken_ns : born->first_ns;
	uint32_t starter = rest ? arrival_of(model, rest)->waker : born->creator;

	if (starter != thread_number(model, file->waiter) || start_ns < earliest_ns ||
	    start_ns >= wait->left_ns)
		return 0;
	/* A server that is always busy goes on with the same work after it has answered. */
	if (compare_work(file, start_ns, wait->left_ns) != SAME_WORK ||
	    compare_work(file, wait->woken_ns,
			 wait->woken_ns + MIN(blocked_ns(wait), LONG_WAIT_NS)) == SAME_WORK)
		return 0;
	return start_ns;
}

/* When the previous item came, if the waiter is the faster end of a stream; or 0. */
static uint64_t previous_item_ns(const struct case_file *file)
{
	const struct wait *wait = file->wait;
	bool is_pipe = file->kind == WAIT_PIPE;
	uint64_t overlap_ns =
		blocked_ns(wait) * (is_pipe ? PIPE_OVERLAP_PER_WAIT : OVERLAP_PER_WAIT);
	const struct wait *earlier = previous(file->model, file->waiter, wait,
					      wait->left_ns - MIN(wait->left_ns, overlap_ns));

	if (file->kind == WAIT_MUTEX || file->kind == WAIT_RWLOCK || file->kind == WAIT_FILE_LOCK ||
	    !was_woken_by_waker(file, earlier) ||
	    departure_of(file->model, earlier)->site != departure_of(file->model, wait)->site)
		return 0;

	enum likeness likeness = compare_work(file, earlier->woken_ns, wait->left_ns);

	return likeness == SAME_WORK || (is_pipe && likeness == TOO_FEW_SAMPLES) ?
		       earlier->woken_ns :
		       0;
}

struct handoff handoff_judge(const struct model *model, const struct thread *waiter,
			     const struct wait *wait, uint64_t floor_ns)
{
	const struct arrival *arrival = arrival_of(model, wait);
	struct handoff handoff = { arrival->waker, .limit_ns = wait->left_ns };

	/* The last thread of a process to die wakes its parent, and is often a bystander. */
	if (arrival->waker_is_exiting && model_thread(model, arrival->waker)->pid != waiter->pid) {
		uint32_t ender = thread_that_ended(model, arrival->waker);

		if (model_thread(model, ender)->first_ns < wait->woken_ns)
			handoff.thread = ender;
	}

	struct case_file file = {
		model,
		waiter,
		model_thread(model, handoff.thread),
		wait,
		departure_of(model, wait)->kind,
		floor_ns,
	};

	if (arrival->waker_is_exiting || is_long_join(&file)) {
		handoff.is_exact = was_told_to_stop(&file);
		handoff.stays = !handoff.is_exact;
		return handoff;
	}
	handoff.stays = file.kind == WAIT_BARRIER;
	if (handoff.stays || wait->left_ns <= floor_ns)
		return handoff;
	/* A loop around a wait with a timeout is one long wait. */
	for (const struct wait *lap = wait; (lap = earlier_timeout(model, waiter, lap, floor_ns));)
		handoff.limit_ns = lap->left_ns;
	/* A socket or a poll carries requests, which a busy server cannot begin before they are
	 * sent. */
	if (handoff.limit_ns == wait->left_ns && file.kind != WAIT_SOCKET &&
	    file.kind != WAIT_POLL && file.kind != WAIT_GIL) {
		uint64_t start_ns = previous_item_ns(&file);

		if (!start_ns && blocked_ns(wait) >= model->sample_period_ns)
			start_ns = job_start_ns(&file);
		if (start_ns)
			handoff.limit_ns = start_ns;
	}
	return handoff;
}
