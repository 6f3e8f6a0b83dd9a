/* Switches and wake-ups. */
#include "collect/collector.h"
#include "collect/sched/records.h"

#include "sched.bpf.skel.h"

struct sched {
	struct target *target;
	struct sched_bpf *bpf;
	struct links links;
};

static struct error *sched_open(struct target *target, const struct collect_options *options,
				void **state)
{
	struct sched *sched = *state = calloc(1, sizeof(*sched));

	TRY_ALLOC(sched);
	sched->target = target;
	sched->bpf = sched_bpf__open_opts(&target->loader.open_options);
	if (!sched->bpf ||
	    bpf_map__set_max_entries(sched->bpf->maps.cpus, target->loader.config.cpus))
		return error_from_errno("cannot open the scheduler's BPF programs");
	TRY(loader_load(&target->loader, sched->bpf->obj, &sched->bpf->rodata->config));
	return links_attach_tracepoints(&sched->links, sched->bpf->obj);
}

static struct error *on_switch(struct target *target, const struct switch_record *record,
			       uint64_t time_ns)
{
	const struct wakeup *wakeup = &record->wakeup;

	threads_note_ran(&target->threads, record->next);
	TRY(threads_note_left(&target->threads, record->header.thread, record->state,
			      record->header.time_ns, time_ns));
	return EMIT(target->sink, context_switch, time_ns, .cpu = record->header.cpu,
		    .prev = record->header.thread, .next = record->next,
		    .flags = record->flags | wakeup->flags, .state = record->state,
		    .site = record->site, .syscall = record->call.syscall,
		    .arg0 = record->call.arg0, .arg1 = record->call.arg1,
		    .wake_source = wakeup->source, .waker = wakeup->waker,
		    .woken_ago_ns = wakeup->source ? time_ns - MIN(wakeup->time_ns, time_ns) : 0,
		    .late_ns = record->late_ns, .object = record->call.object,
		    .owner = record->call.owner, .priority = record->priority,
		    .woken_futex = wakeup->futex);
}

static struct error *on_throttle(struct target *target, const struct throttle_record *record,
				 uint64_t time_ns)
{
	return EMIT(target->sink, throttle, time_ns, .thread = record->header.thread,
		    .cgroup = record->cgroup,
		    .began_ago_ns = time_ns - MIN(record->from_ns, time_ns),
		    .ended_ago_ns = time_ns - MIN(record->to_ns, time_ns));
}

static struct error *sched_drain(void *state, const struct record_header *record, uint64_t time_ns)
{
	struct target *target = ((struct sched *)state)->target;

	if (record->type == RECORD_SWITCH)
		return on_switch(target, (const void *)record, time_ns);
	if (record->type == RECORD_THROTTLE)
		return on_throttle(target, (const void *)record, time_ns);
	return EMIT(target->sink, migrate, time_ns, .thread = record->thread,
		    .from_cpu = ((const struct migrate_record *)record)->from_cpu);
}

static void sched_close(void *state)
{
	struct sched *sched = state;

	links_detach(&sched->links);
	sched_bpf__destroy(sched->bpf);
	free(sched);
}

const struct collector sched_collector = {
	.name = "scheduler",
	.source = SOURCE_SCHED,
	.open = sched_open,
	.drain = sched_drain,
	.close = sched_close,
};
