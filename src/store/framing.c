#include "store/framing.h"

#include "base/cleanup.h"
#include "base/file.h"

#include <string.h>

static struct error *refuse_foreign(const char *name, uint64_t magic)
{
	if (memcmp(&magic, "PERFILE2", sizeof(magic)) == 0)
		return error_hint(
			error_new("%s is a perf recording, not a wallpath recording", name),
			"read it with `perf report`, or record with `wallpath record`");
	return error_hint(error_new("%s is not a wallpath recording", name),
			  "make one with `wallpath record -- COMMAND`");
}

struct error *read_file_header(const struct input *input, const char *name,
			       struct file_header *header)
{
	const uint64_t magic = FILE_MAGIC;

	*header = (struct file_header){ 0 };

	ssize_t count = read_at(input->fd, header, sizeof(*header), 0);

	if (count < 0)
		return error_from_errno("cannot read %s", name);
	if (!count)
		return error_hint(error_new("%s is empty, so it is not a wallpath recording", name),
				  "make one with `wallpath record -- COMMAND`");
	if (memcmp(header, &magic, MIN((size_t)count, sizeof(magic))) != 0)
		return refuse_foreign(name, header->magic);
	if ((size_t)count < sizeof(*header))
		return error_new("%s was cut short before its first event", name);
	if (header->header_crc != header_checksum(header) || !header->version)
		return error_new("%s is damaged: the file header at byte 0 fails its checksum",
				 name);
	if (header->version > FORMAT_VERSION)
		return error_hint(
			error_new("%s has format version %u, and this wallpath reads up to %d",
				  name, header->version, FORMAT_VERSION),
			"read it with a newer wallpath");
	return NULL;
}

static struct error *check_sizes(const struct chunk_header *header)
{
	uint32_t most = header->kind == CHUNK_SCHEMA ? LIMIT_SCHEMA_BYTES : LIMIT_CHUNK_BYTES;

	if (header->stored_bytes > most || header->raw_bytes > most)
		return error_new("its size exceeds the limit of %u bytes", most);
	if (header->raw_bytes > (uint64_t)header->stored_bytes * LIMIT_EXPANSION)
		return error_new("it expands beyond the limit of %d times", LIMIT_EXPANSION);
	if (header->codec == CODEC_NONE && header->stored_bytes != header->raw_bytes)
		return error_new("its sizes disagree");
	if (header->kind == CHUNK_END ? header->stored_bytes : !header->raw_bytes)
		return error_new("its size does not suit its kind");
	if (header->kind == CHUNK_EVENTS &&
	    (!header->event_count || header->event_count > header->raw_bytes / 2))
		return error_new("its count of events does not suit its size");
	return NULL;
}

struct error *read_chunk_header(const struct input *input, uint64_t offset,
				struct chunk_header *header, bool *whole)
{
	ssize_t count = read_at(input->fd, header, sizeof(*header), offset);

	*whole = false;
	if (count < 0)
		return error_from_errno("cannot read its header");
	if ((size_t)count < sizeof(*header))
		return NULL;
	if (header->magic != CHUNK_MAGIC || header->header_crc != header_checksum(header))
		return error_new("its header fails its checksum");
	if (header->kind < CHUNK_SCHEMA || header->kind > CHUNK_END)
		return error_new("its kind, %u, is unknown", header->kind);
	if (header->codec > CODEC_ZSTD)
		return error_new("its codec, %u, is unknown", header->codec);
	if (header->first_ns > header->last_ns)
		return error_new("it ends before it starts");
	TRY(check_sizes(header));
	*whole = offset + sizeof(*header) + header->stored_bytes <= input->size_bytes;
	return NULL;
}

struct error *read_chunk_payload(const struct input *input, uint64_t offset,
				 const struct chunk_header *header, uint8_t **out)
{
	AUTO_FREE uint8_t *stored = malloc(header->stored_bytes);

	TRY_ALLOC(stored);

	ssize_t count = read_at(input->fd, stored, header->stored_bytes, offset + sizeof(*header));

	if (count < 0)
		return error_from_errno("cannot read its payload");
	if (count != header->stored_bytes ||
	    checksum(stored, header->stored_bytes) != header->payload_crc)
		return error_new("its payload fails its checksum");
	if (header->codec == CODEC_NONE) {
		*out = take_pointer(&stored);
		return NULL;
	}

	AUTO_FREE uint8_t *raw = malloc(header->raw_bytes);

	TRY_ALLOC(raw);
	if (ZSTD_decompressDCtx(input->zstd, raw, header->raw_bytes, stored,
				header->stored_bytes) != header->raw_bytes)
		return error_new("its payload does not decompress to its stated size");
	*out = take_pointer(&raw);
	return NULL;
}
