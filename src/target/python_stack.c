#include "target/python_stack.h"

#include "base/hash.h"

static bool take_struct(struct bytes *in, void *out, size_t size)
{
	const void *start = bytes_take(in, size);

	return start && memcpy(out, start, size);
}

static struct bytes take_part(struct bytes *in, size_t size)
{
	return bytes_of(bytes_take(in, size), size);
}

static uint64_t hash_part(uint64_t hash, struct bytes part)
{
	return hash_mix(hash, hash_bytes(part.at, bytes_left(&part)));
}

/* `call` holds the previous one, whose texts this one may share. */
static void read_call(struct bytes *in, struct python_frame frame, struct python_call *call)
{
	if (frame.flags & PYTHON_SAME_CODE) {
		call->frame.instruction = frame.instruction;
		return;
	}
	call->name = take_part(in, frame.name.size);
	if (frame.flags & PYTHON_SAME_FILE) {
		frame.file = call->frame.file;
	} else {
		call->file = take_part(in, frame.file.size);
		call->file_hash = hash_part(frame.file.width, call->file);
	}
	call->lines = take_part(in, frame.lines_bytes);
	call->code_hash = hash_mix(hash_part(hash_part(call->file_hash, call->name), call->lines),
				   (uint64_t)frame.first_line << 8 | frame.name.width);
	call->frame = frame;
}

struct error *python_stack_read(struct python_stack *stack, const struct stack_record *record,
				uint64_t runtime)
{
	struct bytes in = bytes_of((const uint8_t *)(record + 1) + record->segments[0].size +
					   record->segments[1].size,
				   record->python_bytes);
	struct python_call call = { 0 };
	struct python_frame frame;
	size_t anchored = 0;

	stack->calls.count = 0;
	if (!take_struct(&in, &stack->header, sizeof(stack->header)) ||
	    stack->header.runtime != runtime) {
		stack->header = (struct python_header){ 0 };
		return NULL;
	}
	while (take_struct(&in, &frame, sizeof(frame))) {
		if (!(frame.flags & PYTHON_HIDDEN)) {
			read_call(&in, frame, &call);
			call.frame.anchor = 0;
			TRY_ALLOC(array_push(&stack->calls, call));
		}
		while (frame.anchor && anchored < stack->calls.count)
			stack->calls.items[anchored++].frame.anchor = frame.anchor;
	}
	/* A generator that is being resumed has no caller for a moment. */
	stack->header.is_whole &= anchored == stack->calls.count;
	return NULL;
}

size_t python_stack_trim(struct python_stack *stack, const struct unwound_frame *native,
			 size_t count, uint64_t evaluator_start, uint64_t evaluator_end)
{
	uint64_t inner_anchor = 0;
	size_t at = 0;

	if (stack->header.is_whole || !stack->calls.count)
		return count;
	array_for_each(call, &stack->calls)
		inner_anchor = MAX(inner_anchor, call->frame.anchor);
	while (at < count &&
	       (native[at].sp <= inner_anchor || native[at].address < evaluator_start ||
		native[at].address >= evaluator_end))
		at++;
	array_for_each(call, &stack->calls)
		if (!call->frame.anchor)
			call->frame.anchor = at < count ? native[at].sp : UINT64_MAX;
	return MIN(at + 1, count);
}
