#include "fixture.h"

#include "base/file.h"

#include <sys/mman.h>
#include <zlib.h>

int file_of(const void *data, size_t size)
{
	int fd = memfd_create("recording", MFD_CLOEXEC);

	assert_true(fd >= 0 && write_all(fd, data, size));
	return fd;
}

blob contents_of(int fd)
{
	size_t size = (size_t)lseek(fd, 0, SEEK_END);
	blob contents = { .items = malloc(size), .count = size, .capacity = size };

	assert_int_equal(read_at(fd, contents.items, size, 0), size);
	return contents;
}

void add_bytes(blob *to, const void *data, size_t size)
{
	if (!size)
		return;
	if (!array_reserve(to, to->count + size) || !to->items)
		abort();
	memcpy(to->items + to->count, data, size);
	to->count += size;
}

void add_number(blob *to, uint64_t value)
{
	do {
		uint8_t byte = (uint8_t)((value & 0x7f) | (value > 0x7f ? 0x80 : 0));

		add_bytes(to, &byte, 1);
	} while (value >>= 7);
}

void add_text(blob *to, const char *text)
{
	add_number(to, strlen(text));
	add_bytes(to, text, strlen(text));
}

void add_entry(blob *to, const char *name, uint64_t number)
{
	add_text(to, name);
	add_number(to, number);
}

void add_file_header(blob *file, uint32_t version)
{
	struct file_header header = { .version = version };

	memcpy(&header.magic, "WALLPATH", sizeof(header.magic));
	header.header_crc = (uint32_t)crc32(0, (const void *)&header, 12);
	add_bytes(file, &header, sizeof(header));
}

void add_chunk(blob *file, struct chunk_header header, const blob *payload)
{
	memcpy(&header.magic, "CHNK", sizeof(header.magic));
	header.stored_bytes = header.stored_bytes ?: (uint32_t)payload->count;
	header.raw_bytes = header.raw_bytes ?: (uint32_t)payload->count;
	header.payload_crc = (uint32_t)crc32_z(0, payload->items, payload->count);
	header.header_crc = (uint32_t)crc32(0, (const void *)&header, 52);
	add_bytes(file, &header, sizeof(header));
	add_bytes(file, payload->items, payload->count);
}

blob small_schema_file(void)
{
	AUTO_ARRAY blob schema = { 0 };
	blob file = { 0 };

	add_entry(&schema, "leave", 1);
	add_entry(&schema, "thread", FIELD_UINT);
	add_file_header(&file, 1);
	add_chunk(&file, (struct chunk_header){ .kind = CHUNK_SCHEMA }, &schema);
	return file;
}

struct outcome read_all(const void *data, size_t size,
			void (*check)(const struct event *event, uint64_t position))
{
	AUTO_CLOSE int fd = file_of(data, size);
	AUTO(store_reader) *reader = NULL;
	struct outcome outcome = { 0 };
	struct error *err = store_reader_from_fd(fd, "the file", &reader);
	const struct event *event;

	if (err) {
		snprintf(outcome.error, sizeof(outcome.error), "%s", err->message);
		error_free(err);
		return outcome;
	}
	for (;; outcome.events++) {
		assert_ok(store_next(reader, &event));
		if (!event)
			break;
		if (check)
			check(event, outcome.events);
	}
	assert_ok(store_next(reader, &event));
	assert_null(event);

	const struct store_status *status = store_status(reader);

	snprintf(outcome.damage, sizeof(outcome.damage), "%s", status->damage ?: "");
	outcome.unknown_events = status->unknown_events;
	outcome.cut_short = status->cut_short;
	return outcome;
}
