#include "model/definitions.h"

#include "base/text.h"
#include "model/python.h"

#include <inttypes.h>

enum {
	SYMBOLS_PER_FRAME_MAX = 64
};

static uint32_t find(struct definitions *definitions, const struct map *ids, uint64_t id)
{
	uint32_t number = id ? (uint32_t)map_get(ids, id) : 0;

	definitions->undefined += id && !number;
	return number;
}

uint32_t definitions_find_stack(struct definitions *definitions, uint64_t id)
{
	return find(definitions, &definitions->stack_by_id, id);
}

const char *definitions_frame_name(const struct definitions *definitions, uint64_t id)
{
	uint64_t number = id ? map_get(&definitions->frame_by_id, id) : 0;
	const struct raw_frame *frame = number ? &definitions->frames.items[number - 1] : NULL;

	return frame && frame->symbol_count ?
		       definitions->symbols.items[frame->first_symbol].function :
		       NULL;
}

static const char *find_name(struct definitions *definitions, uint64_t id)
{
	const char *name = id ? map_get_pointer(&definitions->name_by_id, id) : NULL;

	definitions->undefined += id && !name;
	return name;
}

static const char *intern(struct stack_table *table, struct wire_text text)
{
	return strings_add_sized(&table->texts, text.size ? text.data : "", text.size);
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	while (text && *prefixes)
		if (text_starts_with(text, *prefixes++))
			return true;
	return false;
}

static struct error *add_module(struct definitions *definitions, struct stack_table *table,
				const struct event_module *event)
{
	static const char *const runtimes[] = {
		"libc.so",   "libc-2", "libc.musl", "ld-linux", "ld-musl", "ld-2",    "libpthread",
		"libstdc++", "libc++", "libgcc_s",  "libgomp",	"[vdso]",  "libffi.", NULL,
	};
	struct raw_module module = {
		.path = intern(table, event->path),
		.build_id = intern(table, event->build_id),
		.has_addresses = event->kind != MODULE_KERNEL && event->kind != MODULE_PYTHON,
	};

	TRY_ALLOC(module.path && module.build_id);
	module.name = strings_add(&table->texts, path_basename(module.path));
	if (event->kind == MODULE_KERNEL)
		module.frame_flags = FRAME_KERNEL;
	else if (event->kind == MODULE_PYTHON)
		module.frame_flags = FRAME_PYTHON;
	else if (event->kind == MODULE_INTERPRETER || strstr(module.path, "/lib-dynload/") ||
		 starts_with_any(module.name, runtimes))
		module.frame_flags = FRAME_RUNTIME;
	TRY_ALLOC(module.name && array_push(&definitions->modules, module) &&
		  map_put(&definitions->module_by_id, event->id, definitions->modules.count));
	return NULL;
}

static struct error *add_frame(struct definitions *definitions, const struct event_frame *event)
{
	struct raw_frame frame = {
		.start = event->function_start ? event->function_start : event->address,
		.module = find(definitions, &definitions->module_by_id, event->module),
	};

	TRY_ALLOC(array_push(&definitions->frames, frame) &&
		  map_put(&definitions->frame_by_id, event->id, definitions->frames.count));
	return NULL;
}

static struct error *add_symbol(struct definitions *definitions, const struct event_symbol *event)
{
	uint32_t number = find(definitions, &definitions->frame_by_id, event->frame);

	if (!number)
		return NULL;

	struct raw_frame *frame = &definitions->frames.items[number - 1];

	if (frame->first_symbol + frame->symbol_count != definitions->symbols.count) {
		frame->first_symbol = (uint32_t)definitions->symbols.count;
		frame->symbol_count = 0;
	}
	if (frame->symbol_count == SYMBOLS_PER_FRAME_MAX)
		return error_new("a frame has more than %d inlined functions",
				 SYMBOLS_PER_FRAME_MAX);
	TRY_ALLOC(array_push(&definitions->symbols,
			     (struct frame){
				     .function = find_name(definitions, event->function),
				     .file = find_name(definitions, event->file),
				     .callee = find_name(definitions, event->callee),
				     .line = (uint32_t)event->line,
			     }));
	frame->symbol_count++;
	return NULL;
}

static const struct raw_module *module_of(const struct definitions *definitions,
					  const struct raw_frame *frame)
{
	static const struct raw_module unknown = { 0 };

	return frame->module ? &definitions->modules.items[frame->module - 1] : &unknown;
}

static struct error *add_stack(struct definitions *definitions, const struct event_stack *event)
{
	uint32_t caller = definitions_find_stack(definitions, event->caller);
	struct raw_stack stack =
		caller ? definitions->stacks.items[caller - 1] : (struct raw_stack){ 0 };

	stack.caller = caller;
	stack.frame = find(definitions, &definitions->frame_by_id, event->frame);
	stack.is_cut |= !stack.frame;
	stack.has_user_frames |=
		!stack.frame ||
		!(module_of(definitions, &definitions->frames.items[stack.frame - 1])->frame_flags &
		  FRAME_KERNEL);
	if (++stack.depth > STACK_DEPTH_MAX)
		return error_new("a stack has more than %d frames", STACK_DEPTH_MAX);
	TRY_ALLOC(array_push(&definitions->stacks, stack) &&
		  map_put(&definitions->stack_by_id, event->id, definitions->stacks.count));
	return NULL;
}

struct error *definitions_add(struct definitions *definitions, struct stack_table *table,
			      const struct event *event)
{
	switch (event->type) {
	case EVENT_module:
		return add_module(definitions, table, &event->module);
	case EVENT_frame:
		return add_frame(definitions, &event->frame);
	case EVENT_symbol:
		return add_symbol(definitions, &event->symbol);
	case EVENT_stack:
		return add_stack(definitions, &event->stack);
	default:
		break;
	}

	const char *name = intern(table, event->name.text);

	TRY_ALLOC(name && map_put_pointer(&definitions->name_by_id, event->name.id, (void *)name));
	return NULL;
}

/* Library code that was inlined or linked statically is known only by its name or its file. */
static bool is_runtime(const struct frame *frame)
{
	static const char *const functions[] = {
		"std::",   "core::",	"__gnu_cxx::",	      "__gthread",  "__libc_",
		"__futex", "__lll_",	"__new_sem",	      "__pthread_", "pthread_",
		"_IO_",	   "__syscall", "__internal_syscall", "_start",	    NULL,
	};
	static const char *const go_packages[] = { "runtime.", "runtime/", "internal/",
						   "syscall.", "sync.",	   NULL };

	if (frame->flags & FRAME_PYTHON)
		return python_file_is_runtime(frame->file);
	return starts_with_any(frame->function, functions) ||
	       starts_with_any(frame->function, go_packages) ||
	       (frame->function && text_ends_with(frame->function, "@plt")) ||
	       (frame->file && text_starts_with(frame->file, "/usr/include/"));
}

static struct error *complete_frame(struct stack_table *table, const struct raw_module *module,
				    const struct raw_frame *raw, struct frame *frame)
{
	frame->module = module->name;
	frame->flags = module->frame_flags;
	if (is_runtime(frame))
		frame->flags |= FRAME_RUNTIME;
	if (frame->function)
		return NULL;
	frame->flags |= FRAME_UNNAMED;
	if (module->has_addresses) {
		frame->function =
			strings_format(&table->texts, "%s+0x%" PRIx64, module->name, raw->start);
		TRY_ALLOC(frame->function);
	}
	return NULL;
}

static struct error *resolve(struct definitions *definitions, struct stack_table *table,
			     struct raw_stack *stack)
{
	static const char *const tracers[] = { "__traceiter_", "__bpf_trace_", "bpf_trace_run",
					       NULL };

	stack->named = definitions_named(definitions, stack->caller);
	stack->is_tracing =
		stack->caller && definitions->stacks.items[stack->caller - 1].is_tracing;
	if (!stack->frame)
		return stack_start_cut(table, &stack->named);

	const struct raw_frame *raw = &definitions->frames.items[stack->frame - 1];

	for (uint32_t i = MAX(raw->symbol_count, 1); i-- && !stack->is_tracing;) {
		struct frame frame = raw->symbol_count ?
					     definitions->symbols.items[raw->first_symbol + i] :
					     (struct frame){ 0 };

		TRY(complete_frame(table, module_of(definitions, raw), raw, &frame));
		/* The frames that took the stack are no part of it. */
		stack->is_tracing =
			frame.flags & FRAME_KERNEL && starts_with_any(frame.function, tracers);
		if (!stack->is_tracing)
			TRY(stack_push(table, &stack->named, &frame));
	}
	return NULL;
}

struct error *definitions_resolve(struct definitions *definitions, struct stack_table *table)
{
	array_for_each(stack, &definitions->stacks)
		TRY(resolve(definitions, table, stack));
	return NULL;
}

void definitions_free(struct definitions *definitions)
{
	map_free(&definitions->name_by_id);
	map_free(&definitions->module_by_id);
	map_free(&definitions->frame_by_id);
	map_free(&definitions->stack_by_id);
	array_free(&definitions->modules);
	array_free(&definitions->frames);
	array_free(&definitions->symbols);
	array_free(&definitions->stacks);
}
