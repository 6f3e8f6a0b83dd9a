/*
 * Copies a thread's Python frames. Their names and line tables go with them every time: a code
 * object, and the strings that it points to, may be freed and replaced at the same addresses.
 */
#pragma once
#include "target/memory.bpf.h"

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, PYTHON_PROCESSES_MAX);
	__type(key, __u32);
	__type(value, struct python_process);
} pythons SEC(".maps");

static __always_inline struct python_process *python_of(struct task_state *state)
{
	return bpf_map_lookup_elem(&pythons, &state->pid);
}

/* A child may be gone before the recorder hears of it. */
static __always_inline void python_inherit(struct task_state *parent, struct task_state *child)
{
	struct python_process *python = parent->pid != child->pid ? python_of(parent) : NULL;

	if (python)
		bpf_map_update_elem(&pythons, &child->pid, python, BPF_ANY);
}

/*
 * What changes during a walk is in the scratch slot, where the verifier does not track values. It
 * would otherwise go through each callback many times.
 */
struct python_reader {
	struct task_struct *task;
	struct stack_scratch *slot;
	const struct python_process *python;
};

/* 0 if it cannot be read. */
static __always_inline __u64 peek(const struct python_reader *reader, __u64 address)
{
	__u64 *word = &reader->slot->python.word;

	read_memory(word, sizeof(*word), address, reader->task);
	return *word;
}

/* One large read is cheaper than several small ones. */
static __always_inline bool load_object(const struct python_reader *reader, __u64 address,
					__u32 size)
{
	return !read_memory(reader->slot->python.object, (__u8)size, address, reader->task);
}

static __always_inline __u64 field(const struct python_reader *reader, __u16 offset)
{
	return *(const __u64 *)(reader->slot->python.object + (__u8)offset);
}

/* A thread's state is found by its pthread_t, so whether it holds the GIL makes no difference. */
static long find_python_thread(__u32 index, struct python_reader *reader)
{
	const struct cpython_layout *layout = &reader->python->layout;
	struct python_walk *walk = &reader->slot->python;

	if (!walk->thread || !load_object(reader, walk->thread, layout->thread_id + 8))
		return 1;
	if (field(reader, layout->thread_id) == walk->header.self) {
		walk->cframe = field(reader, layout->thread_cframe);
		walk->frame = layout->thread_frame ?
				      field(reader, layout->thread_frame) :
				      peek(reader, walk->cframe + layout->cframe_frame);
		/* One without a frame may be freed, or made for a thread that has yet to start. */
		if (walk->frame)
			return 1;
	}
	walk->thread = index ? field(reader, CPYTHON_THREAD_NEXT) : walk->first_thread;
	return 0;
}

/* 6.1 forgets the bounds of a value that was spilled, so they are checked where it is used. */
static __always_inline void store(struct stack_scratch *slot, __u64 at, const void *from,
				  __u32 size)
{
	OPAQUE(at);
	if (at <= sizeof(slot->data) - size)
		__builtin_memcpy(__builtin_assume_aligned(slot->data + at, 8), from, size);
}

/* Returns the bytes added. */
static __always_inline __u32 append(const struct python_reader *reader, __u64 address, __u64 size,
				    __u64 cap)
{
	struct stack_scratch *slot = reader->slot;
	__u64 at = slot->python.at;

	OPAQUE(size);
	if (size > cap || at > sizeof(slot->data) - cap ||
	    read_memory(slot->data + at, size, address, reader->task))
		return 0;
	slot->python.at = at + size;
	return size;
}

static __noinline void append_string(const struct python_reader *reader, __u64 address,
				     struct python_text *text)
{
	enum {
		WIDTH_SHIFT = 2,
		COMPACT = 1 << 5,
		ASCII = 1 << 6
	};
	const struct cpython_layout *layout = &reader->python->layout;

	load_object(reader, address, CPYTHON_STRING_STATE + 8);

	__u64 state = field(reader, CPYTHON_STRING_STATE);

	if (!(state & COMPACT))
		return;
	text->width = state >> WIDTH_SHIFT & 7;
	text->size = append(reader,
			    address + (state & ASCII ? layout->ascii_bytes : layout->compact_bytes),
			    field(reader, CPYTHON_OBJECT_SIZE) * text->width, PYTHON_TEXT_BYTES);
}

/* The code object has been loaded. */
static __always_inline void append_texts(const struct python_reader *reader)
{
	const struct cpython_layout *layout = &reader->python->layout;
	struct python_walk *walk = &reader->slot->python;
	__u64 file = field(reader, layout->code_file), lines = field(reader, layout->code_lines);

	append_string(reader, field(reader, layout->code_name), &walk->entry.name);
	if (file == walk->last_file)
		walk->entry.flags = PYTHON_SAME_FILE;
	else
		append_string(reader, file, &walk->entry.file);
	walk->last_file = file;

	__u64 size = peek(reader, lines + CPYTHON_OBJECT_SIZE);

	walk->entry.lines_bytes =
		append(reader, lines + CPYTHON_BYTES_DATA,
		       size < PYTHON_LINES_BYTES ? size : PYTHON_LINES_BYTES, PYTHON_LINES_BYTES);
}

/* False if it is no code object. */
static __always_inline bool describe_code(const struct python_reader *reader, __u64 code,
					  __u64 instruction, __u8 owner)
{
	const struct cpython_layout *layout = &reader->python->layout;
	struct python_walk *walk = &reader->slot->python;

	if (!load_object(reader, code, layout->code_instructions) ||
	    field(reader, CPYTHON_OBJECT_TYPE) != reader->python->code_type)
		return false;
	walk->entry.first_line = field(reader, layout->code_first_line);
	walk->entry.instruction = (__s32)instruction;
	if (layout->code_first_traceable) {
		walk->entry.instruction =
			(__s32)(instruction - code - layout->code_instructions) >> 1;
		if (owner != CPYTHON_OWNED_BY_GENERATOR &&
		    walk->entry.instruction < (__s32)field(reader, layout->code_first_traceable)) {
			walk->entry.flags = PYTHON_HIDDEN;
			return true;
		}
	}
	if (code == walk->last_code)
		walk->entry.flags = PYTHON_SAME_CODE;
	else
		append_texts(reader);
	walk->last_code = code;
	return true;
}

static long copy_python_frame(__u32 index, struct python_reader *reader)
{
	const struct cpython_layout *layout = &reader->python->layout;
	struct stack_scratch *slot = reader->slot;
	struct python_walk *walk = &slot->python;
	__u64 at = walk->at;

	if (!walk->frame || at > sizeof(slot->data) - PYTHON_FRAME_BYTES ||
	    !load_object(reader, walk->frame, layout->frame_instruction + 16))
		return 1;

	__u64 previous = field(reader, layout->frame_previous);
	__u8 owner = field(reader, layout->frame_owner);
	/* 3.11 keeps this just before the owner. */
	__u8 is_entry = field(reader, layout->frame_owner - 1);

	walk->entry = (struct python_frame){ 0 };
	walk->at = at + sizeof(walk->entry);
	if (layout->minor >= 12 && owner == CPYTHON_OWNED_BY_C_STACK) {
		walk->entry.anchor = walk->frame;
		walk->entry.flags = PYTHON_HIDDEN;
	} else if (!describe_code(reader, field(reader, layout->frame_code),
				  field(reader, layout->frame_instruction), owner)) {
		walk->at = at;
		return 1;
	}
	if (layout->minor == 10 || (layout->minor == 11 && is_entry)) {
		walk->entry.anchor = walk->cframe;
		walk->cframe = peek(reader, walk->cframe + layout->cframe_previous);
	}
	store(slot, at, &walk->entry, sizeof(walk->entry));
	walk->frame = previous;
	return 0;
}

/* Adds to a record whose stack has been copied, and takes up its first `start` bytes. */
static __always_inline void copy_python_frames(struct stack_scratch *slot, struct task_struct *task,
					       struct task_state *state, __u64 start)
{
	struct python_reader reader = { task, slot, python_of(state) };
	struct python_walk *walk = &slot->python;

	if (!reader.python)
		return;

	const struct cpython_layout *layout = &reader.python->layout;
	__u64 runtime = reader.python->runtime;
	__u64 interpreter = peek(&reader, runtime + layout->runtime_interpreter);

	if (!interpreter)
		return;
	walk->header.runtime = runtime;
	walk->header.self = task->thread.fsbase;
	walk->header.gil = layout->runtime_gil ?
				   runtime + layout->runtime_gil :
				   peek(&reader, interpreter + layout->interpreter_gil);
	walk->header.holder = peek(&reader, peek(&reader, walk->header.gil + CPYTHON_GIL_HOLDER) +
						    layout->thread_id);
	walk->first_thread = peek(&reader, interpreter + layout->interpreter_threads);
	walk->thread = state->python_thread ? state->python_thread : walk->first_thread;
	walk->frame = walk->last_code = walk->last_file = 0;
	walk->at = start + sizeof(walk->header);
	bpf_loop(PYTHON_THREADS_MAX, find_python_thread, &reader, 0);
	state->python_thread = walk->frame ? walk->thread : 0;
	bpf_loop(PYTHON_FRAMES_MAX, copy_python_frame, &reader, 0);
	walk->header.is_whole = !walk->frame;
	store(slot, start, &walk->header, sizeof(walk->header));
	slot->record.python_bytes = walk->at - start;
}
