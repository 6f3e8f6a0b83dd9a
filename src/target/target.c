#include "target/target.h"

#include "base/units.h"
#include "target/proc.h"
#include "target/support.h"

#include "maps.bpf.skel.h"
#include "target.bpf.skel.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <signal.h>
#include <sys/pidfd.h>

enum {
	/* How long one drain may spend on reading blocked threads, of which an attach finds
	 * thousands. */
	LATE_READING_NS = 2 * NS_PER_MS,
	STALL_RETRIES = 1000,
};

static void keys_free(struct target_keys *keys)
{
	array_free(&keys->list);
}

static void *load_programs(void *argument)
{
	struct target *target = argument;

	return loader_load(&target->loader, target->bpf->obj, &target->bpf->rodata->config);
}

static struct error *load(struct target *target, const struct target_keys *keys)
{
	struct maps_bpf *shared = target->shared = maps_bpf__open();

	target->bpf = target_bpf__open_opts(&target->loader.open_options);
	if (!shared || !target->bpf)
		return error_from_errno("cannot open the BPF programs");
	TRY(loader_load(&target->loader, shared->obj, &shared->rodata->config));
	target->threads.spaces.pythons_fd = bpf_map__fd(shared->maps.pythons);
	bpf_program__set_autoload(target->bpf->progs.attach_task,
				  target->spec->kind != TARGET_COMMAND);

	int code = pthread_create(&target->loading, NULL, load_programs, target);

	if (code)
		return error_from_code(code, "cannot start a thread to load the BPF programs");
	target->is_loading = true;
	array_for_each(key, &keys->list)
		if (bpf_map_update_elem(bpf_map__fd(shared->maps.wanted), key, &(uint8_t){ 1 },
					BPF_ANY))
			return error_from_errno("cannot hand the target to BPF");
	return buffers_open(&target->loader.config, bpf_map__fd(shared->maps.rings),
			    &target->buffers);
}

static struct error *await_programs(struct target *target)
{
	void *outcome = NULL;

	if (target->is_loading)
		pthread_join(target->loading, &outcome);
	target->is_loading = false;
	return outcome;
}

struct error *target_attach(struct target *target)
{
	LIBBPF_OPTS(bpf_test_run_opts, run);

	TRY(await_programs(target));
	if (bpf_prog_test_run_opts(bpf_program__fd(target->bpf->progs.learn_namespace), &run))
		return error_from_errno("cannot find this pid namespace in the kernel");
	return links_attach_tracepoints(&target->links, target->bpf->obj);
}

struct error *target_open(const struct target_spec *spec, const char *btf_path,
			  uint64_t rings_budget_bytes, struct event_sink *sink, struct target **out)
{
	CLEANUP(keys_free) struct target_keys keys = { 0 };

	TRY(target_spec_resolve(spec, &keys));
	TRY(check_kernel_release());
	TRY(check_privileges());
	TRY(check_btf(btf_path));

	AUTO(target) *target = malloc(sizeof(*target));

	TRY_ALLOC(target);
	*target = (struct target){
		.sink = sink,
		.spec = spec,
		.threads = { .sink = sink, .spec = spec },
		.clock_offset_ns = time_namespace_offset_ns(),
		.stop_ns = UINT64_MAX,
	};
	TRY(loader_init(&target->loader, spec->kind, btf_path));
	loader_fit_rings(&target->loader, rings_budget_bytes);
	TRY(load(target, &keys));
	TRY(namer_start(bpf_program__fd(target->shared->progs.name_kernel_address),
			&target->namer));
	target->threads.spaces.modules.namer = target->namer;
	TRY(stacks_init(&target->threads.stacks, sink, target->namer));
	*out = take_pointer(&target);
	return NULL;
}

uint64_t target_now_ns(const struct target *target)
{
	return monotonic_ns() - (uint64_t)target->clock_offset_ns;
}

int target_fd(const struct target *target)
{
	return buffers_fd(target->buffers);
}

struct error *visit_tasks(const struct bpf_program *program, pid_t tid)
{
	union bpf_iter_link_info subject = { .task.tid = (uint32_t)tid };
	LIBBPF_OPTS(bpf_link_create_opts, options, .iter_info = &subject,
		    .iter_info_len = sizeof(subject));
	AUTO_CLOSE int link =
		bpf_link_create(bpf_program__fd(program), 0, BPF_TRACE_ITER, &options);
	AUTO_CLOSE int fd = link < 0 ? -1 : bpf_iter_create(link);
	char nothing[8];

	/* The kernel pauses a long iteration with EAGAIN. */
	while (fd >= 0) {
		if (read(fd, nothing, sizeof(nothing)) >= 0)
			return NULL;
		if (errno != EAGAIN && errno != EINTR)
			break;
	}
	return error_from_errno("cannot look at the running threads");
}

static struct error *await_exec(struct target *target, pid_t pid)
{
	struct task_state state = { .membership = MEMBERSHIP_AT_EXEC };
	AUTO_CLOSE int fd = pidfd_open(pid, 0);

	if (fd < 0 ||
	    bpf_map_update_elem(bpf_map__fd(target->bpf->maps.tasks), &fd, &state, BPF_ANY))
		return error_from_errno("cannot follow the command's process");
	/* Its first mappings are reported before its first record. */
	return spaces_join(&target->threads.spaces, pid, &target->command_space);
}

static bool describes_a_wait(const struct record_header *record)
{
	return record->type == RECORD_WAIT_STACK || record->type == RECORD_OBJECT ||
	       record->type == RECORD_FUTEX;
}

static struct error *on_record(void *context, const struct record_header *record)
{
	struct target *target = context;
	const struct record_handler *handler = &target->handlers[record->source];
	bool is_own = record->source == SOURCE_TARGET;

	if (record->time_ns > target->stop_ns && !(is_own && describes_a_wait(record)))
		return NULL;
	/* A record can be overtaken between its reading of the clock and its place in the ring. */
	target->latest_ns = MAX(target->latest_ns, record->time_ns);
	if (is_own)
		return threads_handle(&target->threads, record, target->latest_ns);
	return handler->handle ? handler->handle(handler->context, record, target->latest_ns) :
				 NULL;
}

static struct error *on_mapping(void *context, const struct perf_event_header *record)
{
	return spaces_apply(&((struct target *)context)->threads.spaces, record);
}

/* With `fully`, waits for records that the kernel is still writing. */
static struct error *drain_until(struct target *target, uint64_t until_ns, bool fully)
{
	struct buffer_handlers handlers = { on_record, on_mapping, target };
	bool stalled = false;

	TRY(buffers_drain(target->buffers, until_ns, &handlers, &stalled));
	for (int i = 0; fully && stalled && i < STALL_RETRIES; i++) {
		usleep(1000);
		TRY(buffers_drain(target->buffers, until_ns, &handlers, &stalled));
	}
	target->drained_ns = MIN(MAX(stalled ? 0 : until_ns, target->latest_ns), target->stop_ns);
	return NULL;
}

struct error *target_begin(struct target *target, pid_t command_pid)
{
	if (target->spec->kind == TARGET_COMMAND)
		return await_exec(target, command_pid);
	/* The second pass finds threads born, during the first, to one that it had not yet reached.
	 */
	TRY(visit_tasks(target->bpf->progs.attach_task, 0));
	TRY(visit_tasks(target->bpf->progs.attach_task, 0));
	return drain_until(target, target_now_ns(target), true);
}

/* Asks BPF for the stacks of waits that have none. `done` is false if time ran out first. */
static struct error *read_waiting_threads(struct target *target, uint64_t before_ns, bool *done)
{
	uint64_t deadline_ns = monotonic_ns() + LATE_READING_NS;
	size_t cursor = 0;

	do {
		pid_t tid = threads_next_stackless(&target->threads, &cursor, before_ns);

		*done = !tid;
		if (tid)
			TRY(visit_tasks(target->bpf->progs.read_waiting_task, tid));
	} while (!*done && monotonic_ns() < deadline_ns);
	return NULL;
}

struct error *target_drain(struct target *target)
{
	uint64_t now_ns = target_now_ns(target);
	bool done;

	TRY(drain_until(target, now_ns, false));
	TRY(read_waiting_threads(target, now_ns - LONG_WAIT_NS / 5, &done));
	TRY(stacks_name_generated(&target->threads.stacks, &target->threads.spaces,
				  target->latest_ns, false));
	return namer_collect(target->namer, target->sink, target->latest_ns, false);
}

struct error *target_report_losses(struct target *target)
{
	uint32_t cpus = target->loader.config.cpus;
	AUTO_FREE struct loss_counts *per_cpu = calloc(cpus, sizeof(*per_cpu));
	uint64_t totals[LOSS_KINDS] = {
		[LOSS_MAPPINGS] = target->threads.spaces.lost,
		[LOSS_NAMES] = target->threads.stacks.unnamed,
	};

	TRY_ALLOC(per_cpu);
	if (bpf_map_lookup_elem(bpf_map__fd(target->bpf->maps.losses), &(uint32_t){ 0 }, per_cpu))
		return error_from_errno("cannot read the counts of lost events");
	for (size_t what = 0; what < LOSS_KINDS; what++) {
		for (uint32_t cpu = 0; cpu < cpus; cpu++)
			totals[what] += per_cpu[cpu].counts[what];
		if (totals[what] > target->reported[what])
			TRY(EMIT(target->sink, loss, target->latest_ns, .what = what,
				 .count = totals[what] - target->reported[what]));
		target->reported[what] = totals[what];
	}
	return NULL;
}

bool target_has_ended(const struct target *target)
{
	if (!target->spec->ids.count || !target->threads.listed_alive ||
	    !target->reported[LOSS_EVENTS])
		return target->spec->ids.count && !target->threads.listed_alive;
	/* A death may be among the lost events. */
	array_for_each(id, &target->spec->ids)
		if (kill(*id, 0) == 0 || errno != ESRCH)
			return false;
	return true;
}

struct error *target_finish(struct target *target, enum stop_reason reason)
{
	bool done = false;

	target->stop_ns = target_now_ns(target);
	TRY(drain_until(target, target->stop_ns, true));
	TRY(target_report_losses(target));
	target->latest_ns = MAX(target->latest_ns, target->stop_ns);
	TRY(EMIT(target->sink, stop, target->latest_ns, .reason = reason));
	while (!done) {
		TRY(read_waiting_threads(target, UINT64_MAX, &done));
		TRY(drain_until(target, target_now_ns(target), true));
	}
	return NULL;
}

struct error *target_emit_last_names(struct target *target)
{
	links_detach(&target->links);
	TRY(stacks_name_generated(&target->threads.stacks, &target->threads.spaces,
				  target->latest_ns, true));
	return namer_collect(target->namer, target->sink, target->latest_ns, true);
}

void target_free(struct target *target)
{
	error_free(await_programs(target));
	links_detach(&target->links);
	if (target->command_space)
		spaces_leave(&target->threads.spaces, target->command_space);
	threads_free(&target->threads);
	if (target->namer)
		namer_free(target->namer);
	if (target->buffers)
		buffers_free(target->buffers);
	target_bpf__destroy(target->bpf);
	maps_bpf__destroy(target->shared);
	free(target);
}
