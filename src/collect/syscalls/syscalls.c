/* Single syscalls. The hooks slow every process on the machine, so they run only on request. */
#include "collect/collector.h"

#include "syscalls.bpf.skel.h"

#include <bpf/bpf.h>

struct syscalls {
	struct target *target;
	const struct syscall_selection *selection;
	struct syscalls_bpf *bpf;
	struct links links;
};

static struct error *syscalls_open(struct target *target, const struct collect_options *options,
				   void **state)
{
	struct syscalls *syscalls = *state = calloc(1, sizeof(*syscalls));
	uint32_t slots = target->loader.config.cpus * CALL_SLOTS_PER_CPU;

	TRY_ALLOC(syscalls);
	syscalls->target = target;
	syscalls->selection = &options->syscalls;

	struct syscalls_bpf *bpf = syscalls->bpf =
		syscalls_bpf__open_opts(&target->loader.open_options);

	if (!bpf || bpf_map__set_max_entries(bpf->maps.call_scratch, slots) ||
	    bpf_map__set_max_entries(bpf->maps.slot_is_busy, slots))
		return error_from_errno("cannot open the BPF programs for syscalls");
	syscall_selection_configure(&options->syscalls, &bpf->rodata->calls);
	TRY(loader_load(&target->loader, bpf->obj, &bpf->rodata->config));
	return links_attach_tracepoints(&syscalls->links, bpf->obj);
}

static struct error *syscalls_describe(void *state, uint64_t time_ns)
{
	struct syscalls *syscalls = state;
	AUTO_FREE char *names = syscall_selection_names(syscalls->selection);

	TRY_ALLOC(names);
	return EMIT(syscalls->target->sink, syscall_filter, time_ns,
		    .min_ns = syscalls->selection->min_ns, .max_ns = syscalls->selection->max_ns,
		    .names = wire_text_of(names));
}

static struct error *syscalls_drain(void *state, const struct record_header *header,
				    uint64_t time_ns)
{
	const struct call_record *record = (const void *)header;

	return EMIT(((struct syscalls *)state)->target->sink, syscall, time_ns,
		    .thread = header->thread, .number = record->number, .flags = record->flags,
		    .ns = record->ns, .ended_ago_ns = time_ns - header->time_ns,
		    .result = record->result);
}

/* The kernel skips a hook on a CPU where a preempted task is still inside it. */
static uint64_t skipped_runs(const struct bpf_program *program)
{
	struct bpf_prog_info info = { 0 };
	uint32_t size = sizeof(info);

	return bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size) ?
		       0 :
		       info.recursion_misses;
}

static struct error *syscalls_finish(void *state)
{
	struct syscalls *syscalls = state;
	struct target *target = syscalls->target;
	uint64_t skipped = skipped_runs(syscalls->bpf->progs.on_call) +
			   skipped_runs(syscalls->bpf->progs.on_return);

	if (skipped)
		TRY(EMIT(target->sink, loss, target->latest_ns, .what = LOSS_EVENTS,
			 .count = skipped));
	return visit_tasks(syscalls->bpf->progs.send_unfinished_call, 0);
}

static void syscalls_close(void *state)
{
	struct syscalls *syscalls = state;

	links_detach(&syscalls->links);
	syscalls_bpf__destroy(syscalls->bpf);
	free(syscalls);
}

const struct collector syscalls_collector = {
	.name = "syscalls",
	.is_on_request = true,
	.source = SOURCE_SYSCALLS,
	.open = syscalls_open,
	.describe = syscalls_describe,
	.drain = syscalls_drain,
	.finish = syscalls_finish,
	.close = syscalls_close,
};
