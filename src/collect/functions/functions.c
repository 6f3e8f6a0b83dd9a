/* Spans from a function's calls, for programs that cannot be changed. */
#include "collect/collector.h"
#include "collect/functions/records.h"

#include "functions.bpf.skel.h"

/* The library's sources and labels are numbered from 1. */
#define FIRST_ID 0x80000000U

enum {
	DEPTH_MAX = 64
};

struct open_function {
	uint64_t id, sp, return_address;
	uint32_t function;
};

struct caller {
	uint64_t sequence;
	uint32_t depth;
	struct open_function open[DEPTH_MAX];
};

struct set_probe {
	const struct function_probe *at;
	uint32_t function;
};

struct function_spans {
	struct target *target;
	const struct function_list *list;
	struct functions_bpf *bpf;
	struct links links;
	struct function_site sites[SPAN_FUNCTIONS_MAX];
	uint32_t site_count;
	ARRAY(struct set_probe) probes;
	bool was_cut[SPAN_FUNCTIONS_MAX];
	struct map caller_by_thread;
	uint64_t last_id, too_deep;
	bool may_throw;
};

static struct error *attach(struct function_spans *spans, uint32_t function)
{
	struct function_site *site = &spans->sites[spans->site_count++];
	struct bpf_program *program = spans->bpf->progs.on_probe;
	char path[64];

	TRY(function_site_find(spans->list->specs[function], site));
	spans->may_throw |= site->may_throw;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", site->fd);
	array_for_each(probe, &site->code.probes) {
		union function_cookie cookie = { .jump = probe->jump,
						 .probe = (uint16_t)spans->probes.count };
		LIBBPF_OPTS(bpf_uprobe_opts, options, .bpf_cookie = cookie.bits);

		TRY_ALLOC(array_push(&spans->probes, (struct set_probe){ probe, function }));
		/* A probe for one pid would miss its children. */
		TRY(links_keep(
			&spans->links,
			bpf_program__attach_uprobe_opts(program, -1, path, probe->offset, &options),
			program));
	}
	return NULL;
}

static struct error *functions_open(struct target *target, const struct collect_options *options,
				    void **state)
{
	struct function_spans *spans = *state = calloc(1, sizeof(*spans));

	TRY_ALLOC(spans);
	spans->target = target;
	spans->list = &options->functions;
	spans->bpf = functions_bpf__open_opts(&target->loader.open_options);
	if (!spans->bpf)
		return error_from_errno("cannot open the BPF programs for functions");
	TRY(loader_load(&target->loader, spans->bpf->obj, &spans->bpf->rodata->config));
	for (uint32_t i = 0; i < spans->list->count; i++) {
		struct error *err = attach(spans, i);

		if (err)
			return error_wrap(err, "--span-function %s", spans->list->specs[i]);
	}
	return NULL;
}

static struct error *functions_describe(void *state, uint64_t time_ns)
{
	struct function_spans *spans = state;
	struct event_sink *sink = spans->target->sink;

	if (spans->may_throw)
		TRY(sink->caution(
			sink, time_ns,
			error_new("a call that an exception or a panic leaves will have no end")));
	TRY(EMIT(sink, span_source, time_ns, .id = FIRST_ID, .kind = SPAN_SOURCE_FUNCTIONS,
		 .origin_ns = time_ns));
	for (uint32_t i = 0; i < spans->list->count; i++)
		TRY(EMIT(sink, label, time_ns, .id = FIRST_ID + i,
			 .scope = wire_text_of("function"),
			 .name = wire_text_of(function_symbol(spans->list->specs[i]))));
	return NULL;
}

/* Whether a call is over without an exit: it was unwound, or the exit was lost. */
static bool was_left(const struct open_function *call, const struct function_record *entry,
		     uint32_t function)
{
	/* A tail call enters another function with the same stack pointer and return address. */
	return call->sp < entry->sp ||
	       (call->sp == entry->sp &&
		(call->function == function || call->return_address != entry->return_address));
}

static bool is_open(const struct caller *caller, const struct function_record *record,
		    uint32_t function)
{
	for (const struct open_function *call = caller->open; call < caller->open + caller->depth;
	     call++)
		if (call->function == function && call->sp == record->sp &&
		    call->return_address == record->return_address)
			return true;
	return false;
}

static struct error *on_entry(struct function_spans *spans, struct caller *caller,
			      const struct function_record *record, uint64_t time_ns)
{
	uint32_t function = spans->probes.items[record->probe].function;

	if (spans->probes.items[record->probe].at->is_loop && is_open(caller, record, function))
		return NULL;
	while (caller->depth && was_left(&caller->open[caller->depth - 1], record, function))
		caller->depth--;
	if (caller->depth == DEPTH_MAX) {
		spans->too_deep += 2;
		return NULL;
	}

	uint64_t parent = caller->depth ? caller->open[caller->depth - 1].id : 0;

	caller->open[caller->depth++] = (struct open_function){ ++spans->last_id, record->sp,
								record->return_address, function };
	return EMIT(spans->target->sink, span_begin, time_ns, .source = FIRST_ID,
		    .thread = record->header.thread, .sequence = ++caller->sequence,
		    .label = FIRST_ID + function, .id = spans->last_id, .parent = parent);
}

static struct error *note_cut(struct function_spans *spans, uint32_t function, uint64_t time_ns)
{
	struct event_sink *sink = spans->target->sink;

	if (spans->was_cut[function])
		return NULL;
	spans->was_cut[function] = true;
	return sink->caution(
		sink, time_ns,
		error_new("spans of %s leave out its last call, a jump that cannot be followed",
			  spans->list->specs[function]));
}

/* One return ends a call and all of its tail calls. */
static struct error *on_leave(struct function_spans *spans, struct caller *caller,
			      const struct function_record *record, uint64_t time_ns)
{
	const struct set_probe *probe = &spans->probes.items[record->probe];

	if (probe->at->exit == EXIT_INDIRECT &&
	    function_code_holds(&spans->sites[probe->function].code,
				probe->at->address + (uint64_t)record->jump_bytes))
		return NULL;
	for (uint32_t at = caller->depth; at--;) {
		const struct open_function *call = &caller->open[at];

		if (call->sp != record->sp || call->return_address != record->return_address)
			continue;
		caller->depth = at;
		if (probe->at->exit != EXIT_RETURN)
			TRY(note_cut(spans, call->function, time_ns));
		TRY(EMIT(spans->target->sink, span_end, time_ns, .source = FIRST_ID,
			 .thread = record->header.thread, .sequence = ++caller->sequence,
			 .id = call->id));
	}
	return NULL;
}

static struct error *functions_drain(void *state, const struct record_header *header,
				     uint64_t time_ns)
{
	struct function_spans *spans = state;
	const struct function_record *record = (const void *)header;
	const struct function_probe *probe = spans->probes.items[record->probe].at;
	struct caller *caller = map_get_pointer(&spans->caller_by_thread, header->thread);

	if (!map_get(&spans->target->threads.by_id, header->thread))
		return NULL;
	if (!caller) {
		AUTO_FREE struct caller *added = calloc(1, sizeof(*added));

		TRY_ALLOC(added &&
			  map_put_pointer(&spans->caller_by_thread, header->thread, added));
		caller = take_pointer(&added);
	}
	if (probe->is_entry)
		TRY(on_entry(spans, caller, record, time_ns));
	return probe->exit ? on_leave(spans, caller, record, time_ns) : NULL;
}

static struct error *functions_poll(void *state, uint64_t until_ns)
{
	struct function_spans *spans = state;
	const struct map *alive = &spans->target->threads.by_id;
	AUTO_ARRAY ARRAY(uint64_t) ended = { 0 };

	if (spans->too_deep)
		TRY(EMIT(spans->target->sink, loss, spans->target->latest_ns, .what = LOSS_EVENTS,
			 .count = spans->too_deep, .is_of_spans = true));
	spans->too_deep = 0;
	if (spans->caller_by_thread.count < 2 * alive->count + 256)
		return NULL;
	map_for_each(slot, &spans->caller_by_thread)
		if (!map_get(alive, slot->key))
			TRY_ALLOC(array_push(&ended, slot->key));
	array_for_each(thread, &ended) {
		free(map_get_pointer(&spans->caller_by_thread, *thread));
		map_remove(&spans->caller_by_thread, *thread);
	}
	return NULL;
}

static void functions_close(void *state)
{
	struct function_spans *spans = state;

	links_detach(&spans->links);
	functions_bpf__destroy(spans->bpf);
	while (spans->site_count)
		function_site_free(&spans->sites[--spans->site_count]);
	array_free(&spans->probes);
	map_for_each(slot, &spans->caller_by_thread)
		free(slot->pointer);
	map_free(&spans->caller_by_thread);
	free(spans);
}

const struct collector functions_collector = {
	.name = "functions",
	.is_on_request = true,
	.source = SOURCE_FUNCTIONS,
	.open = functions_open,
	.describe = functions_describe,
	.drain = functions_drain,
	.poll = functions_poll,
	.close = functions_close,
};
