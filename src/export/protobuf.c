#include "export/protobuf.h"

#include "base/text.h"

enum {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_SIZED = 2,
	VARINT_BYTES_MAX = 10
};

static bool make_room(struct protobuf *buffer, size_t size)
{
	if (!buffer->lacked_memory && !array_reserve(&buffer->bytes, buffer->bytes.count + size))
		buffer->lacked_memory = true;
	return !buffer->lacked_memory;
}

static void append(struct protobuf *buffer, const void *data, size_t size)
{
	if (!size || !make_room(buffer, size))
		return;
	memcpy(buffer->bytes.items + buffer->bytes.count, data, size);
	buffer->bytes.count += size;
}

static size_t encode(uint8_t *to, uint64_t value)
{
	size_t size = 0;

	for (; value >= 0x80; value >>= 7)
		to[size++] = (uint8_t)value | 0x80;
	to[size++] = (uint8_t)value;
	return size;
}

void protobuf_varint(struct protobuf *buffer, uint64_t value)
{
	if (make_room(buffer, VARINT_BYTES_MAX))
		buffer->bytes.count += encode(buffer->bytes.items + buffer->bytes.count, value);
}

void protobuf_number(struct protobuf *buffer, uint32_t field, uint64_t value)
{
	protobuf_varint(buffer, field << 3 | WIRE_VARINT);
	protobuf_varint(buffer, value);
}

void protobuf_fixed64(struct protobuf *buffer, uint32_t field, uint64_t value)
{
	protobuf_varint(buffer, field << 3 | WIRE_FIXED64);
	append(buffer, &value, sizeof(value));
}

void protobuf_double(struct protobuf *buffer, uint32_t field, double value)
{
	protobuf_varint(buffer, field << 3 | WIRE_FIXED64);
	append(buffer, &value, sizeof(value));
}

void protobuf_bytes(struct protobuf *buffer, uint32_t field, const void *data, size_t size)
{
	protobuf_varint(buffer, field << 3 | WIRE_SIZED);
	protobuf_varint(buffer, size);
	append(buffer, data, size);
}

void protobuf_text(struct protobuf *buffer, uint32_t field, const char *text)
{
	size_t size = 0;

	while (text[size] >= ' ' && text[size] <= '~')
		size++;
	if (!text[size]) {
		protobuf_bytes(buffer, field, text, size);
		return;
	}

	AUTO_FREE char *spelled = NULL;
	FILE *out = open_memstream(&spelled, &size);

	if (out)
		text_print(out, text);
	if (!out || fclose(out) || !spelled)
		buffer->lacked_memory = true;
	else
		protobuf_bytes(buffer, field, spelled, size);
}

/* One byte is kept for the size, which is enough for most messages. */
size_t protobuf_begin(struct protobuf *buffer, uint32_t field)
{
	protobuf_varint(buffer, field << 3 | WIRE_SIZED);
	protobuf_varint(buffer, 0);
	return buffer->bytes.count;
}

void protobuf_end(struct protobuf *buffer, size_t start)
{
	uint8_t prefix[VARINT_BYTES_MAX];
	size_t size = buffer->bytes.count - start, more = encode(prefix, size) - 1;

	if (!make_room(buffer, more))
		return;
	if (more)
		memmove(buffer->bytes.items + start + more, buffer->bytes.items + start, size);
	memcpy(buffer->bytes.items + start - 1, prefix, more + 1);
	buffer->bytes.count += more;
}

void protobuf_free(struct protobuf *buffer)
{
	array_free(&buffer->bytes);
}
