/* Between the files that build the model. */
#pragma once
#include "model/model.h"

/* The thread that the recording calls `id` just now, or 0. */
uint32_t find_thread(struct model *model, uint64_t id);

/* lives.c: births, execs and exits. */
struct error *add_thread(struct model *model, uint64_t time_ns, const struct event_thread *event);
struct error *add_exec(struct model *model, uint64_t time_ns, const struct event_exec *event);
struct error *add_rename(struct model *model, const struct event_rename *event);
void add_exit(struct model *model, uint64_t time_ns, const struct event_exit *event);
void end_thread(struct thread *thread, uint64_t time_ns);

/* schedule.c: switches and the stacks that belong to them. */
struct error *begin_wait(struct model *model, uint64_t time_ns, const struct departure *departure);
struct error *mark_lost_ending(struct model *model, struct thread *thread);
struct error *add_switch(struct model *model, uint64_t time_ns,
			 const struct event_context_switch *event);
struct error *add_migration(struct model *model, uint64_t time_ns,
			    const struct event_migrate *event);
struct error *add_throttle(struct model *model, uint64_t time_ns,
			   const struct event_throttle *event);
struct error *add_wait_stack(struct model *model, uint64_t time_ns,
			     const struct event_wait_stack *event);
void add_waker_stack(struct model *model, const struct event_waker_stack *event);
struct error *add_sample(struct model *model, uint64_t time_ns, const struct event_sample *event);

/* The raw stack that the recording calls `id`, which then counts towards the quality. */
uint32_t count_stack(struct model *model, uint64_t id);

/* borrow.c: gives each departure its stack, or the one that its site suggests. */
struct error *assign_stacks(struct model *model);

/* objects.c: what waits are on. */
struct error *add_object(struct model *model, const struct event_object *event);
struct error *add_futex(struct model *model, const struct event_futex *event);
struct error *assign_objects(struct model *model);

/* spans.c: the application's own events. */
struct error *add_span_source(struct model *model, const struct event_span_source *event);
struct error *add_label(struct model *model, const struct event_label *event);
struct error *add_span_event(struct model *model, uint64_t time_ns, const struct event *event);
struct error *resolve_causes(struct model *model);

/* NULL without memory. */
static inline const char *model_text(struct model *model, struct wire_text text)
{
	return strings_add_sized(&model->stacks.texts, text.size ? text.data : "", text.size);
}

/* The wait that the thread is in now, or NULL. */
static inline struct wait *open_wait(const struct thread *thread)
{
	if (!thread->waits.count || array_last(&thread->waits)->ran_ns != STILL_WAITING)
		return NULL;
	return array_last(&thread->waits);
}
