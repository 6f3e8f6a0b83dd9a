#include "target/jit.h"

enum {
	/* Past this many, frames are no longer remembered, and stay without names. */
	UNNAMED_MAX = 1 << 20
};

struct error *jit_new(pid_t pid, struct jit **out)
{
	*out = calloc(1, sizeof(**out));
	TRY_ALLOC(*out);
	jit_file_open(&(*out)->file, pid);
	return NULL;
}

static struct error *name_frame(const struct jit *jit, const struct jit_output *output,
				uint32_t frame, uint32_t entry)
{
	struct source_place place = perf_map_place(&jit->file.map, entry);

	return namer_tell(output->namer, output->sink, output->time_ns, frame, &place);
}

struct error *jit_refresh(struct jit *jit, const struct jit_output *output)
{
	enum jit_change change = jit_file_refresh(&jit->file);
	size_t kept = 0;

	jit->refreshed_ns = output->time_ns;
	if (change == JIT_UNCHANGED)
		return NULL;
	if (change == JIT_REPLACED)
		map_free(&jit->by_entry);
	array_for_each(frame, &jit->unnamed) {
		uint32_t entry = perf_map_find(&jit->file.map, frame->address);

		if (entry) {
			map_remove(&jit->by_address, frame->address);
			TRY(name_frame(jit, output, frame->id, entry));
		} else {
			jit->unnamed.items[kept++] = *frame;
		}
	}
	jit->unnamed.count = kept;
	return NULL;
}

uint32_t jit_find_frame(const struct jit *jit, uint64_t address)
{
	uint32_t entry = perf_map_find(&jit->file.map, address);

	return (uint32_t)(entry ? map_get(&jit->by_entry, entry) :
				  map_get(&jit->by_address, address));
}

struct error *jit_add_frame(struct jit *jit, const struct jit_output *output,
			    struct jit_frame frame)
{
	uint32_t entry = perf_map_find(&jit->file.map, frame.address);

	if (entry) {
		TRY_ALLOC(map_put(&jit->by_entry, entry, frame.id));
		return name_frame(jit, output, frame.id, entry);
	}
	if (jit->unnamed.count < UNNAMED_MAX)
		TRY_ALLOC(array_push(&jit->unnamed, frame) &&
			  map_put(&jit->by_address, frame.address, frame.id));
	return NULL;
}

void jit_free(struct jit *jit)
{
	jit_file_close(&jit->file);
	map_free(&jit->by_entry);
	map_free(&jit->by_address);
	array_free(&jit->unnamed);
	free(jit);
}
