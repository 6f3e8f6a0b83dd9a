#include "target/stacks.h"

enum {
	/* A frame holds at least its return address, so the copy's size is the only cap. */
	FRAMES_MAX = (STACK_COPY_BYTES + SIDE_STACK_COPY_BYTES) / 4,
	/* Past this many the tables start afresh, and stacks are defined again under new ids. */
	CHAINS_REMEMBERED = 1 << 19,
};

struct known_frame {
	uint64_t module, address;
	uint32_t id;
};

struct error *stacks_init(struct stacks *stacks, struct event_sink *sink, struct namer *namer)
{
	*stacks = (struct stacks){
		.sink = sink,
		.namer = namer,
		.kernel = { .path = (char *)"[kernel]", .kind = MODULE_KERNEL },
		.unmapped = { .path = (char *)"[unmapped]", .kind = MODULE_ANONYMOUS },
		.frames = SET_KEYED(struct known_frame, id),
		.unwound = calloc(FRAMES_MAX, sizeof(*stacks->unwound)),
	};
	TRY_ALLOC(stacks->unwound);
	return NULL;
}

static struct error *define_module(struct stacks *stacks, struct module *module, uint64_t time_ns)
{
	char hexadecimal[2 * BUILD_ID_MAX_BYTES + 1] = "";
	const struct build_id *build_id = module->binary ? binary_build_id(module->binary) : NULL;

	for (size_t i = 0; build_id && i < build_id->size; i++)
		snprintf(hexadecimal + 2 * i, 3, "%02x", build_id->bytes[i]);
	module->id = ++stacks->last_module;
	return EMIT(stacks->sink, module, time_ns, .id = module->id, .kind = module->kind,
		    .path = wire_text_of(module->path), .build_id = wire_text_of(hexadecimal));
}

static struct error *define_frame(struct stacks *stacks, struct module *module, uint64_t address,
				  uint64_t time_ns, uint32_t *id)
{
	if (!module->id)
		TRY(define_module(stacks, module, time_ns));

	struct known_frame *frame =
		set_put(&stacks->frames, &(struct known_frame){ module->id, address });
	bool in_kernel = module->kind == MODULE_KERNEL;

	TRY_ALLOC(frame);
	*id = frame->id;
	if (*id)
		return NULL;
	*id = frame->id = ++stacks->last_frame;
	if ((in_kernel || module->binary) &&
	    !namer_ask(stacks->namer, module->binary, *id, address))
		stacks->unnamed++;
	/* A kernel address would give away the kernel's random base to whoever gets the file. */
	return EMIT(stacks->sink, frame, time_ns, .id = *id, .module = module->id,
		    .address = in_kernel ? 0 : address,
		    .function_start =
			    module->table ? unwind_function_start(module->table, address) : 0);
}

/* Adds a callee to `*chain`. */
static struct error *extend(struct stacks *stacks, uint32_t *chain, uint32_t frame,
			    uint64_t time_ns)
{
	uint32_t caller = *chain;
	uint64_t key = (uint64_t)caller << 32 | frame;

	*chain = (uint32_t)map_get(&stacks->chains, key);
	if (*chain)
		return NULL;
	*chain = ++stacks->last_chain;
	TRY_ALLOC(map_put(&stacks->chains, key, *chain));
	return EMIT(stacks->sink, stack, time_ns, .id = *chain, .caller = caller, .frame = frame);
}

static struct error *push(struct stacks *stacks, uint32_t *chain, struct module *module,
			  uint64_t address, uint64_t time_ns)
{
	uint32_t frame = 0;

	TRY(define_frame(stacks, module, address, time_ns, &frame));
	return extend(stacks, chain, frame, time_ns);
}

static const struct code_region *find_region(void *space, uint64_t address)
{
	const struct mapping *mapping = space_find(space, address);

	return mapping ? &mapping->region : NULL;
}

static size_t unwind_record(struct stacks *stacks, const struct stack_record *record,
			    const struct space *space, bool *complete)
{
	const struct user_registers *saved = &record->registers;
	const uint64_t registers[UNWIND_REGISTERS] = {
		saved->ax,  saved->dx,	saved->cx,  saved->bx,	saved->si,  saved->di,
		saved->bp,  saved->sp,	saved->r8,  saved->r9,	saved->r10, saved->r11,
		saved->r12, saved->r13, saved->r14, saved->r15, saved->ip,
	};
	const uint8_t *data = (const uint8_t *)(record + 1);
	struct unwind_input input = {
		.registers = registers,
		.is_32_bit = (uint16_t)saved->cs == USER32_CS,
		.in_syscall = (int64_t)saved->orig_ax >= 0,
		.entry_sp = record->entry_sp,
		.find_region = find_region,
		.context = (void *)space,
	};

	for (size_t i = 0; i < COUNT_OF(input.memory); i++) {
		input.memory[i] = (struct stack_memory){ record->segments[i].address, data,
							 record->segments[i].size };
		data += record->segments[i].size;
	}
	return unwind(&input, stacks->unwound, FRAMES_MAX, complete);
}

static struct error *push_user_frames(struct stacks *stacks, const struct stack_record *record,
				      const struct space *space, uint64_t time_ns, uint32_t *chain)
{
	bool complete;
	size_t count = unwind_record(stacks, record, space, &complete);

	if (!complete)
		TRY(extend(stacks, chain, 0, time_ns));
	while (count--) {
		const struct unwound_frame *frame = &stacks->unwound[count];
		const struct mapping *mapping = (const struct mapping *)frame->region;

		TRY(push(stacks, chain, mapping ? mapping->module : &stacks->unmapped,
			 frame->address - (mapping ? mapping->region.bias : 0), time_ns));
	}
	return NULL;
}

struct error *stacks_define(struct stacks *stacks, const struct stack_record *record,
			    const struct space *space, uint64_t time_ns, uint32_t *id)
{
	if (stacks->chains.count >= CHAINS_REMEMBERED) {
		map_free(&stacks->chains);
		set_free(&stacks->frames);
	}
	*id = 0;
	if (record->has_user_stack)
		TRY(push_user_frames(stacks, record, space, time_ns, id));
	/* All but the innermost are return addresses, which may lie past their function's end. */
	for (size_t i = MIN(record->kernel_frames, KERNEL_FRAMES_MAX); i--;)
		TRY(push(stacks, id, &stacks->kernel, record->kernel[i] - (i > 0), time_ns));
	return NULL;
}

struct error *stacks_define_variable(struct stacks *stacks, const struct space *space,
				     uint64_t address, uint64_t time_ns, uint32_t *frame)
{
	/* Only code mappings are known, and a binary's data follows its code. */
	size_t after = array_lower_bound(&space->mappings, region.start, address);
	const struct mapping *code = after ? &space->mappings.items[after - 1] : NULL;

	*frame = 0;
	if (!code || !code->region.table ||
	    !binary_holds_data(code->module->binary, address - code->region.bias))
		return NULL;
	return define_frame(stacks, code->module, address - code->region.bias, time_ns, frame);
}

void stacks_free(struct stacks *stacks)
{
	set_free(&stacks->frames);
	map_free(&stacks->chains);
	free(stacks->unwound);
}
