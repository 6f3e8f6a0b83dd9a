/* Switches, and the stacks that belong to them. */
#include "model/build.h"

/* NULL for a thread that is outside the target, or has ended. */
static struct thread *live_thread(const struct model *model, uint32_t number)
{
	if (!thread_is_recorded(model, number) || model_thread(model, number)->has_ended)
		return NULL;
	return model_thread(model, number);
}

struct error *begin_wait(struct model *model, uint64_t time_ns, const struct departure *departure)
{
	struct wait wait = {
		.left_ns = time_ns,
		.woken_ns = departure->state == STATE_RUNNABLE ? time_ns : STILL_WAITING,
		.ran_ns = STILL_WAITING,
		.departure = set_add(&model->departures, departure),
	};

	TRY_ALLOC(wait.departure &&
		  array_push(&model_thread(model, departure->thread)->waits, wait));
	return NULL;
}

/* Everything since the thread's last known switch becomes unknown. It is on a CPU afterwards. */
static struct error *mark_gap(struct model *model, struct thread *thread, uint64_t time_ns,
			      bool is_our_loss)
{
	uint64_t since_ns = thread->first_ns;

	/* A thread can switch in the moment between being found and being followed. */
	if (!is_our_loss && (thread->origin != ORIGIN_ATTACHED || thread->waits.count > 1))
		model->quality.kernel_gaps++;
	if (open_wait(thread))
		since_ns = thread->waits.items[--thread->waits.count].left_ns;
	else if (thread->waits.count)
		since_ns = array_last(&thread->waits)->ran_ns;
	TRY(begin_wait(model, since_ns,
		       &(struct departure){ .thread = thread_number(model, thread) }));
	array_last(&thread->waits)->woken_ns = array_last(&thread->waits)->ran_ns = time_ns;
	return NULL;
}

/* A thread reports its gap at its next switch, but one that died in the gap has none. */
struct error *mark_lost_ending(struct model *model, struct thread *thread)
{
	const struct wait *last = thread->waits.count ? array_last(&thread->waits) : NULL;
	uint64_t seen_ns = !last	     ? thread->first_ns :
			   open_wait(thread) ? last->left_ns :
					       last->ran_ns;

	if (thread->samples.count)
		seen_ns = MAX(seen_ns, array_last(&thread->samples)->time_ns);
	if (thread->origin == ORIGIN_OUTSIDE || thread->has_ended ||
	    seen_ns >= model->last_loss_ns || seen_ns >= model->end_ns)
		return NULL;
	return mark_gap(model, thread, model->end_ns, true);
}

static struct error *leave_cpu(struct model *model, struct thread *thread, uint64_t time_ns,
			       const struct event_context_switch *event)
{
	if (event->flags & SWITCH_PREV_GAP || open_wait(thread))
		TRY(mark_gap(model, thread, time_ns, event->flags & SWITCH_PREV_GAP));
	if (event->state == STATE_DEAD) {
		thread->is_dead = true;
		end_thread(thread, time_ns);
		return NULL;
	}
	return begin_wait(
		model, time_ns,
		&(struct departure){
			.thread = thread_number(model, thread),
			.state = event->state >= STATE_RUNNABLE && event->state < STATE_DEAD ?
					 event->state :
					 STATE_UNKNOWN,
			.site = (uint32_t)event->site,
			.raw_object = (uint32_t)event->object,
			.owner_tid = (uint32_t)event->owner,
			.syscall = (uint32_t)event->syscall,
			.arg0 = event->arg0,
			.arg1 = (uint32_t)event->arg1,
		});
}

/* A moment some time ago, but within the wait. */
static uint64_t within(const struct wait *wait, uint64_t time_ns, uint64_t ago_ns)
{
	return time_ns - MIN(ago_ns, time_ns - wait->left_ns);
}

/* CPU time leaves out what a hypervisor took, so a sample may show that the thread ran earlier. */
static uint64_t recovered_time(const struct thread *thread, const struct wait *wait,
			       uint64_t estimate_ns)
{
	size_t first = array_lower_bound(&thread->samples, time_ns, wait->left_ns + 1);

	return first < thread->samples.count ?
		       MIN(estimate_ns, thread->samples.items[first].time_ns) :
		       estimate_ns;
}

static struct error *replace_departure(struct model *model, struct wait *wait,
				       const struct departure *better)
{
	uint32_t number = set_add(&model->departures, better);

	TRY_ALLOC(number);
	wait->departure = number;
	return NULL;
}

/* A wait on several futexes was a wait on the one that ended it. Any other was moved there. */
static struct error *note_woken_futex(struct model *model, struct wait *wait,
				      struct arrival *arrival, uint64_t address)
{
	struct departure departure = *departure_of(model, wait);

	if (!is_futex_vector(departure.syscall)) {
		arrival->requeued_to = address;
		return NULL;
	}
	departure.arg0 = address;
	return replace_departure(model, wait, &departure);
}

static struct error *take_cpu(struct model *model, struct thread *thread, uint64_t time_ns,
			      const struct event_context_switch *event)
{
	struct wait *wait = open_wait(thread);

	if (event->flags & SWITCH_NEXT_GAP || !wait)
		return mark_gap(model, thread, time_ns, event->flags & SWITCH_NEXT_GAP);

	struct arrival arrival = {
		.waker = find_thread(model, event->waker),
		.raw_stack = event->flags & SWITCH_WAKER_STACK ? thread->pending_waker_stack : 0,
		.cpu = (uint16_t)event->cpu,
		.source =
			event->wake_source <= WAKE_RCU ? (uint8_t)event->wake_source : WAKE_DEVICE,
		.waker_is_exiting = event->flags & SWITCH_WAKER_EXITING,
	};

	if (event->woken_futex)
		TRY(note_woken_futex(model, wait, &arrival, event->woken_futex));
	wait->ran_ns = time_ns;
	if (event->flags & SWITCH_RECOVERED) {
		model->quality.kernel_gaps++;
		wait->ran_ns = recovered_time(thread, wait, within(wait, time_ns, event->late_ns));
	}
	if (wait->woken_ns == STILL_WAITING)
		wait->woken_ns = MIN(within(wait, time_ns, event->woken_ago_ns), wait->ran_ns);
	thread->pending_waker_stack = 0;
	wait->arrival = set_add(&model->arrivals, &arrival);
	TRY_ALLOC(wait->arrival);
	return NULL;
}

static struct error *add_tenure(struct model *model, uint64_t cpu, struct tenure tenure)
{
	while (model->cpus.count <= cpu)
		TRY_ALLOC(array_push(&model->cpus, (struct cpu_history){ 0 }));
	TRY_ALLOC(array_push(&model->cpus.items[cpu].tenures, tenure));
	return NULL;
}

static struct error *note_priority(struct thread *thread, uint64_t time_ns, uint64_t biased)
{
	struct priority priority = { time_ns, (int32_t)(biased & 0xffff) - PRIORITY_BIAS };

	if (!thread->priorities.count || array_last(&thread->priorities)->value != priority.value)
		TRY_ALLOC(array_push(&thread->priorities, priority));
	return NULL;
}

struct error *add_switch(struct model *model, uint64_t time_ns,
			 const struct event_context_switch *event)
{
	uint32_t prev = find_thread(model, event->prev);
	struct thread *leaving = live_thread(model, prev);

	if (event->cpu >= CPUS_MAX)
		return error_new("a switch is on a CPU beyond the limit of %d", CPUS_MAX);
	model->quality.switches++;
	if (!(event->flags & SWITCH_RECOVERED))
		TRY(add_tenure(model, event->cpu, (struct tenure){ time_ns, prev }));
	if (prev && event->priority)
		TRY(note_priority(model_thread(model, prev), time_ns, event->priority));
	if (leaving)
		TRY(leave_cpu(model, leaving, time_ns, event));

	struct thread *arriving = live_thread(model, find_thread(model, event->next));

	return arriving ? take_cpu(model, arriving, time_ns, event) : NULL;
}

struct error *add_migration(struct model *model, uint64_t time_ns,
			    const struct event_migrate *event)
{
	struct thread *thread = live_thread(model, find_thread(model, event->thread));

	if (thread)
		TRY_ALLOC(array_push(&thread->migrations,
				     (struct migration){ time_ns, (uint32_t)event->from_cpu }));
	return NULL;
}

struct error *add_throttle(struct model *model, uint64_t time_ns,
			   const struct event_throttle *event)
{
	struct thread *thread = live_thread(model, find_thread(model, event->thread));
	const struct wait *wait = thread ? open_wait(thread) : NULL;

	if (!wait)
		return NULL;

	struct throttle throttle = {
		within(wait, time_ns, event->began_ago_ns),
		within(wait, time_ns, event->ended_ago_ns),
		(uint32_t)event->cgroup,
	};

	if (throttle.from_ns < throttle.to_ns &&
	    (!thread->throttles.count || array_last(&thread->throttles)->to_ns <= throttle.from_ns))
		TRY_ALLOC(array_push(&thread->throttles, throttle));
	return NULL;
}

bool wait_left_cpu(const struct model *model, const struct wait *wait, uint32_t *cpu)
{
	const struct thread *thread = model_thread(model, departure_of(model, wait)->thread);

	if (wait == thread->waits.items) {
		*cpu = thread->first_cpu - 1;
		return thread->first_cpu;
	}
	*cpu = arrival_of(model, wait - 1)->cpu;
	return (wait - 1)->arrival;
}

uint32_t count_stack(struct model *model, uint64_t id)
{
	uint32_t number = definitions_find_stack(&model->definitions, id);
	const struct raw_stack *stack =
		number ? &model->definitions.stacks.items[number - 1] : NULL;

	if (stack && stack->has_user_frames) {
		model->quality.stacks++;
		model->quality.stacks_complete += !stack->is_cut;
	}
	return number;
}

struct error *add_wait_stack(struct model *model, uint64_t time_ns,
			     const struct event_wait_stack *event)
{
	uint32_t number = find_thread(model, event->thread),
		 stack = count_stack(model, event->stack);
	uint64_t left_ns = time_ns - event->left_ago_ns;

	if (!number)
		return NULL;

	struct thread *thread = model_thread(model, number);
	size_t after = array_lower_bound(&thread->waits, left_ns, left_ns + 1);
	struct wait *wait = after ? &thread->waits.items[after - 1] : NULL;

	if (!wait || wait->left_ns != left_ns || departure_of(model, wait)->state == STATE_UNKNOWN)
		return NULL;

	struct departure departure = *departure_of(model, wait);

	departure.raw_stack = stack;
	if (event->object || event->owner) {
		departure.raw_object = (uint32_t)event->object;
		departure.owner_tid = (uint32_t)event->owner;
	}
	return replace_departure(model, wait, &departure);
}

void add_waker_stack(struct model *model, const struct event_waker_stack *event)
{
	struct thread *thread = live_thread(model, find_thread(model, event->thread));
	uint32_t stack = count_stack(model, event->stack);

	if (thread)
		thread->pending_waker_stack = stack;
}

struct error *add_sample(struct model *model, uint64_t time_ns, const struct event_sample *event)
{
	struct thread *thread = live_thread(model, find_thread(model, event->thread));
	struct sample sample = { time_ns, count_stack(model, event->stack), (uint32_t)event->cpu };

	if (thread)
		TRY_ALLOC(array_push(&thread->samples, sample));
	return NULL;
}
