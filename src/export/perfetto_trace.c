/* A trace's packets, and the stacks that they share. */
#include "export/perfetto_trace.h"

#include "export/binaries.h"

/* clang-format off */
enum {
	INTERNED_FUNCTION = 5, INTERNED_FRAME = 6, INTERNED_STACK = 7, INTERNED_BUILD_ID = 16,
	INTERNED_MAPPING_PATH = 17, INTERNED_SOURCE_PATH = 18, INTERNED_MAPPING = 19,
	ID = 1, STRING_BYTES = 2, STACK_FRAME = 2,
	MAPPING_BUILD_ID = 2, MAPPING_PATH = 7,
	FRAME_FUNCTION = 2, FRAME_MAPPING = 3, FRAME_SOURCE_PATH = 5, FRAME_LINE = 6,
};
/* clang-format on */

enum {
	SEQUENCE = 2, /* 1 is that of Perfetto's own service */
	BUILD_ID_BYTES_MAX = 64
};

void packet_begin(struct trace *trace, uint64_t time_ns)
{
	trace->packet = protobuf_begin(&trace->buffer, TRACE_PACKET);
	if (time_ns)
		protobuf_number(&trace->buffer, PACKET_TIMESTAMP, time_ns);
	protobuf_number(&trace->buffer, PACKET_SEQUENCE, SEQUENCE);
}

struct error *packet_end(struct trace *trace)
{
	protobuf_end(&trace->buffer, trace->packet);
	TRY_ALLOC(!trace->buffer.lacked_memory);

	size_t size = trace->buffer.bytes.count;

	trace->buffer.bytes.count = 0;
	return export_write(trace->out, trace->buffer.bytes.items, size);
}

/* The item's number if it is new, and else 0. */
static uint32_t add_if_new(struct trace *trace, struct set *set, const void *key)
{
	size_t before = set->count;
	uint32_t number = set_add(set, key);

	trace->buffer.lacked_memory |= !number;
	return number > before ? number : 0;
}

static void define_text(struct protobuf *buffer, uint32_t table, uint32_t id, const char *text)
{
	size_t string = protobuf_begin(buffer, table);

	protobuf_number(buffer, ID, id);
	protobuf_text(buffer, STRING_BYTES, text);
	protobuf_end(buffer, string);
}

static uint32_t text_id(struct trace *trace, uint32_t table, const char *text)
{
	uint64_t key[2] = { table, (uintptr_t)text };
	uint32_t id = add_if_new(trace, &trace->texts, key);

	if (id)
		define_text(&trace->buffer, table, id, text);
	return set_find(&trace->texts, key);
}

static void define_build_id(struct protobuf *buffer, uint32_t id, const char *hex)
{
	uint8_t bytes[BUILD_ID_BYTES_MAX];
	size_t size = 0, string = protobuf_begin(buffer, INTERNED_BUILD_ID);

	for (; size < sizeof(bytes) && hex[0] && hex[1]; hex += 2)
		bytes[size++] = (uint8_t)strtoul((char[]){ hex[0], hex[1], 0 }, NULL, 16);
	protobuf_number(buffer, ID, id);
	protobuf_bytes(buffer, STRING_BYTES, bytes, size);
	protobuf_end(buffer, string);
}

static uint32_t mapping_id(struct trace *trace, const char *module)
{
	struct protobuf *buffer = &trace->buffer;
	uint32_t id = set_find(&trace->binaries, &module);
	struct binary *binary = id ? set_item(&trace->binaries, id) : NULL;

	if (!binary || binary->is_written)
		return id;
	binary->is_written = true;
	/* Perfetto puts a slash before each part of a path. */
	define_text(buffer, INTERNED_MAPPING_PATH, id, binary->path + (*binary->path == '/'));
	define_build_id(buffer, id, binary->build_id);

	size_t mapping = protobuf_begin(buffer, INTERNED_MAPPING);

	protobuf_number(buffer, ID, id);
	protobuf_number(buffer, MAPPING_BUILD_ID, id);
	protobuf_number(buffer, MAPPING_PATH, id);
	protobuf_end(buffer, mapping);
	return id;
}

static uint32_t frame_id(struct trace *trace, const struct frame *frame)
{
	struct protobuf *buffer = &trace->buffer;
	uint32_t id = add_if_new(trace, &trace->frames, &frame);

	if (!id)
		return set_find(&trace->frames, &frame);

	uint32_t function = text_id(trace, INTERNED_FUNCTION, frame_title(frame));
	uint32_t file = frame->file ? text_id(trace, INTERNED_SOURCE_PATH, frame->file) : 0;
	uint32_t mapping = mapping_id(trace, frame->module);
	size_t start = protobuf_begin(buffer, INTERNED_FRAME);

	protobuf_number(buffer, ID, id);
	protobuf_number(buffer, FRAME_FUNCTION, function);
	protobuf_number(buffer, FRAME_MAPPING, mapping);
	if (file)
		protobuf_number(buffer, FRAME_SOURCE_PATH, file);
	if (frame->line)
		protobuf_number(buffer, FRAME_LINE, frame->line);
	protobuf_end(buffer, start);
	return id;
}

struct error *packet_intern_stack(struct trace *trace, uint32_t stack)
{
	const struct stack_table *stacks = &trace->model->stacks;
	struct protobuf *buffer = &trace->buffer;
	AUTO_ARRAY ARRAY(uint32_t) inner_first = { 0 };

	if (!stack)
		return NULL;
	protobuf_number(buffer, PACKET_FLAGS, SEQUENCE_NEEDS_STATE);
	if (!add_if_new(trace, &trace->stacks, &stack))
		return NULL;

	size_t interned = protobuf_begin(buffer, PACKET_INTERNED);

	for (uint32_t at = stack; at; at = stack_caller(stacks, at))
		TRY_ALLOC(array_push(&inner_first, frame_id(trace, stack_frame(stacks, at))));

	size_t start = protobuf_begin(buffer, INTERNED_STACK);

	protobuf_number(buffer, ID, stack);
	while (inner_first.count)
		protobuf_number(buffer, STACK_FRAME, inner_first.items[--inner_first.count]);
	protobuf_end(buffer, start);
	protobuf_end(buffer, interned);
	return NULL;
}
