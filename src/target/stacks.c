#include "target/stacks.h"

#include "base/text.h"

enum {
	JIT_REFRESH_NS = 1000000,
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
		.python = { .path = (char *)"[python]", .kind = MODULE_PYTHON },
		.frames = SET_KEYED(struct known_frame, id),
		.unwound = calloc(FRAMES_MAX, sizeof(*stacks->unwound)),
	};
	TRY_ALLOC(stacks->unwound);
	return NULL;
}

static struct error *emit_warning(struct stacks *stacks, uint64_t time_ns, const char *text)
{
	return EMIT(stacks->sink, property, time_ns, .key = wire_text_of("warning"),
		    .value = wire_text_of(text));
}

/* A program that has an interpreter linked into it is still the user's own. */
static enum module_kind kind_of(const struct module *module)
{
	const char *name = path_basename(module->path);

	return module->cpython.layout && (text_starts_with(name, "python") ||
					  text_starts_with(name, "libpython")) ?
		       MODULE_INTERPRETER :
		       module->kind;
}

static struct error *define_module(struct stacks *stacks, struct module *module, uint64_t time_ns)
{
	char hexadecimal[2 * BUILD_ID_MAX_BYTES + 1] = "";
	const struct build_id *build_id = module->binary ? binary_build_id(module->binary) : NULL;

	for (size_t i = 0; build_id && i < build_id->size; i++)
		snprintf(hexadecimal + 2 * i, 3, "%02x", build_id->bytes[i]);
	if (*module->cpython.version && !module->cpython.layout) {
		char note[256];

		snprintf(
			note, sizeof(note),
			"%.64s is Python %s, so it has native frames only: wallpath reads CPython 3.10 to 3.13",
			path_basename(module->path), module->cpython.version);
		TRY(emit_warning(stacks, time_ns, note));
	}
	module->id = ++stacks->last_module;
	return EMIT(stacks->sink, module, time_ns, .id = module->id, .kind = kind_of(module),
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
		    .address = in_kernel || module->kind == MODULE_PYTHON ? 0 : address,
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

/* Python code has no address that lasts, so its frames are known by their contents. */
static struct error *push_python(struct stacks *stacks, uint32_t *chain,
				 const struct cpython_layout *layout,
				 const struct python_call *call, uint64_t time_ns)
{
	uint32_t last_frame = stacks->last_frame, frame = 0;

	TRY(define_frame(stacks, &stacks->python,
			 hash_mix(call->code_hash, (uint32_t)call->frame.instruction), time_ns,
			 &frame));
	if (frame > last_frame) {
		char name[2 * PYTHON_TEXT_BYTES + 1], file[2 * PYTHON_TEXT_BYTES + 1];

		cpython_text(call->name, call->frame.name.width, name);
		cpython_text(call->file, call->frame.file.width, file);
		TRY(namer_tell(stacks->namer, stacks->sink, time_ns, frame,
			       &(struct source_place){ *name ? name : NULL, *file ? file : NULL,
						       cpython_line(layout, call->lines,
								    call->frame.first_line,
								    call->frame.instruction) }));
	}
	return extend(stacks, chain, frame, time_ns);
}

/* Takes the outermost Python calls that are evaluated at or above `sp`. */
static struct error *push_python_above(struct stacks *stacks, uint32_t *chain,
				       const struct space *space, uint64_t sp, uint64_t time_ns)
{
	struct python_stack *python = &stacks->python_stack;

	for (; python->calls.count && array_last(&python->calls)->frame.anchor >= sp;
	     python->calls.count--)
		TRY(push_python(stacks, chain, space->interpreter.cpython.layout,
				array_last(&python->calls), time_ns));
	return NULL;
}

/* The same address means other code in another process, or at another time. */
static struct error *push_generated(struct stacks *stacks, uint32_t *chain, struct space *space,
				    struct module *module, uint64_t address, uint64_t time_ns)
{
	struct jit_output output = { stacks->namer, stacks->sink, time_ns };

	if (!space->jit)
		TRY(jit_new(space->pid, &space->jit));
	if (time_ns - space->jit->refreshed_ns >= JIT_REFRESH_NS)
		TRY(jit_refresh(space->jit, &output));

	uint32_t frame = jit_find_frame(space->jit, address);

	if (!frame) {
		if (!module->id)
			TRY(define_module(stacks, module, time_ns));
		frame = ++stacks->last_frame;
		TRY(EMIT(stacks->sink, frame, time_ns, .id = frame, .module = module->id,
			 .address = address));
		TRY(jit_add_frame(space->jit, &output, (struct jit_frame){ address, frame }));
	}
	return extend(stacks, chain, frame, time_ns);
}

static struct error *finish_generated(struct stacks *stacks, struct jit *jit, uint64_t time_ns)
{
	char note[256];

	TRY(jit_refresh(jit, &(struct jit_output){ stacks->namer, stacks->sink, time_ns }));
	if (!jit->file.refusal)
		return NULL;
	snprintf(note, sizeof(note), "/tmp/%s %s, so generated code has no names from it",
		 jit->file.name, jit->file.refusal);
	return emit_warning(stacks, time_ns, note);
}

struct error *stacks_name_generated(struct stacks *stacks, struct spaces *spaces, uint64_t time_ns,
				    bool all)
{
	while (spaces->ended_jits.count) {
		AUTO(jit) *jit = spaces->ended_jits.items[--spaces->ended_jits.count];

		TRY(finish_generated(stacks, jit, time_ns));
	}
	if (!all)
		return NULL;
	map_for_each(slot, &spaces->by_pid) {
		const struct space *space = slot->pointer;

		if (space->jit)
			TRY(finish_generated(stacks, space->jit, time_ns));
	}
	return NULL;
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

static struct error *push_native(struct stacks *stacks, uint32_t *chain, struct space *space,
				 const struct unwound_frame *frame, uint64_t time_ns)
{
	const struct mapping *mapping = (const struct mapping *)frame->region;

	if (!mapping)
		return push(stacks, chain, &stacks->unmapped, frame->address, time_ns);
	if (mapping->module->kind == MODULE_ANONYMOUS)
		return push_generated(stacks, chain, space, mapping->module, frame->address,
				      time_ns);
	return push(stacks, chain, mapping->module, frame->address - mapping->region.bias, time_ns);
}

static struct error *push_user_frames(struct stacks *stacks, const struct stack_record *record,
				      struct space *space, uint64_t time_ns, uint32_t *chain)
{
	const struct cpython *cpython = &space->interpreter.cpython;
	struct python_stack *python = &stacks->python_stack;
	bool complete;
	size_t count = unwind_record(stacks, record, space, &complete);

	TRY(python_stack_read(python, record, cpython->runtime));
	TRY(interpreter_observe(&space->interpreter, stacks->sink, &python->header,
				record->header.thread, time_ns));
	count = python_stack_trim(python, stacks->unwound, count, cpython->evaluator_start,
				  cpython->evaluator_end);
	if (!complete || (python->calls.count && !python->header.is_whole))
		TRY(extend(stacks, chain, 0, time_ns));
	/* Python's frames go outside the evaluator's, whose inlined callees are working for them.
	 */
	while (count--) {
		TRY(push_python_above(stacks, chain, space, count ? stacks->unwound[count].sp : 0,
				      time_ns));
		TRY(push_native(stacks, chain, space, &stacks->unwound[count], time_ns));
	}
	return NULL;
}

struct error *stacks_define(struct stacks *stacks, const struct stack_record *record,
			    struct space *space, uint64_t time_ns, uint32_t *id)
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
	array_free(&stacks->python_stack.calls);
}
