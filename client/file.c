#include "file.h"

#include "wire/chunk.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	FLUSH_BYTES = 1 << 20,
	VARINT_BYTES = 10,
};

static bool fail(struct file *file, int code)
{
	if (!file->failure)
		file->failure = code;
	return false;
}

static void make_crc_table(uint32_t table[8][256])
{
	for (uint32_t byte = 0; byte < 256; byte++) {
		uint32_t crc = byte;

		for (int step = 0; step < 64; step++) {
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
			table[step / 8][byte] = crc;
		}
	}
}

/* CRC-32, eight bytes a step. */
static uint32_t checksum(const struct file *file, const void *data, size_t size)
{
	const uint8_t *at = data;
	uint32_t crc = UINT32_MAX;

	for (; size >= 8; size -= 8, at += 8) {
		uint64_t word;

		memcpy(&word, at, sizeof(word));
		word ^= crc;
		crc = 0;
#pragma GCC unroll 8
		for (int i = 0; i < 8; i++)
			crc ^= file->crc_table[7 - i][word >> 8 * i & 0xff];
	}
	while (size--)
		crc = crc >> 8 ^ file->crc_table[0][(crc ^ *at++) & 0xff];
	return ~crc;
}

/* A daemon may close every descriptor, and then open a file of its own under this number. */
static bool is_still_ours(const struct file *file)
{
	struct stat status;

	return fstat(file->fd, &status) == 0 && status.st_dev == file->device &&
	       status.st_ino == file->inode;
}

static bool write_bytes(struct file *file, const void *data, size_t size)
{
	if (!is_still_ours(file))
		return fail(file, EBADF);
	for (const char *at = data; size && !file->failure;) {
		ssize_t written = write(file->fd, at, size);

		if (written < 0 && errno == EINTR)
			continue;
		if (written <= 0)
			return fail(file, written ? errno : ENOSPC);
		at += written;
		size -= (size_t)written;
	}
	return !file->failure;
}

static bool write_chunk(struct file *file, enum chunk_kind kind, uint32_t number)
{
	struct file_stream *stream = &file->streams[number];
	struct chunk_header header = {
		.magic = CHUNK_MAGIC,
		.kind = kind,
		.sequence = file->sequence++,
		.first_ns = stream->event_count ? stream->first_ns : 0,
		.last_ns = stream->event_count ? stream->last_ns : 0,
		.stream = number,
		.event_count = stream->event_count,
		.stored_bytes = (uint32_t)stream->size_bytes,
		.raw_bytes = (uint32_t)stream->size_bytes,
		.payload_crc = checksum(file, stream->rows, stream->size_bytes),
	};

	if (kind == CHUNK_EVENTS && header.sequence > LIMIT_CHUNKS)
		return fail(file, EFBIG);
	header.header_crc = checksum(file, &header, offsetof(struct chunk_header, header_crc));
	stream->size_bytes = stream->event_count = 0;
	return write_bytes(file, &header, sizeof(header)) &&
	       write_bytes(file, stream->rows, header.stored_bytes);
}

static inline bool reserve(struct file *file, struct file_stream *stream, size_t more)
{
	size_t wanted = stream->size_bytes + more;

	if (wanted <= stream->capacity_bytes)
		return true;

	uint8_t *rows = realloc(stream->rows, 2 * wanted);

	if (!rows)
		return fail(file, ENOMEM);
	stream->rows = rows;
	stream->capacity_bytes = 2 * wanted;
	return true;
}

static inline bool put_UINT(struct file *file, struct file_stream *stream, uint64_t value)
{
	if (!reserve(file, stream, VARINT_BYTES))
		return false;

	uint8_t *at = stream->rows + stream->size_bytes;

	for (; value >= 0x80; value >>= 7)
		*at++ = (uint8_t)(value | 0x80);
	*at++ = (uint8_t)value;
	stream->size_bytes = (size_t)(at - stream->rows);
	return true;
}

static inline bool put_TEXT(struct file *file, struct file_stream *stream, struct wire_text text)
{
	if (!put_UINT(file, stream, text.size) || !reserve(file, stream, text.size))
		return false;
	if (text.size)
		memcpy(stream->rows + stream->size_bytes, text.data, text.size);
	stream->size_bytes += text.size;
	return true;
}

static inline bool put_field(struct file *file, struct file_stream *stream, enum field_kind kind,
			     const void *value)
{
	if (kind == FIELD_TEXT)
		return put_TEXT(file, stream, *(const struct wire_text *)value);
	return put_UINT(file, stream,
			kind == FIELD_INT ? zigzag_encode(*(const int64_t *)value) :
					    *(const uint64_t *)value);
}

bool file_append(struct file *file, uint32_t number, const struct event *event)
{
	const struct event_schema *schema = &wire_schema[event->type];
	struct file_stream *stream = &file->streams[number];
	uint64_t time_ns = event->time_ns > stream->last_ns ? event->time_ns : stream->last_ns;
	size_t before_bytes = stream->size_bytes;

	if (!stream->event_count++)
		stream->first_ns = stream->last_ns = time_ns;
	put_UINT(file, stream, event->type);
	put_UINT(file, stream, time_ns - stream->last_ns);
	stream->last_ns = time_ns;
	for (size_t i = 0; i < schema->field_count; i++)
		put_field(file, stream, schema->fields[i].kind,
			  (const char *)event + schema->fields[i].offset);
	file->held_bytes += stream->size_bytes - before_bytes;
	return file->held_bytes < FLUSH_BYTES ? !file->failure : file_flush(file);
}

bool file_flush(struct file *file)
{
	for (uint32_t i = 0; i < CLIENT_FIRST_STREAM + CLIENT_STREAMS; i++)
		if (file->streams[i].event_count)
			write_chunk(file, CHUNK_EVENTS, i);
	file->held_bytes = 0;
	return !file->failure;
}

bool file_finish(struct file *file)
{
	return file_flush(file) && write_chunk(file, CHUNK_END, 0);
}

static bool write_schema(struct file *file)
{
	struct file_stream *stream = &file->streams[0];

	for (const struct event_schema *event = wire_schema; event < wire_schema + EVENT_TYPES;
	     event++) {
		put_TEXT(file, stream, wire_text_of(event->name));
		put_UINT(file, stream, event->field_count);
		for (size_t i = 0; i < event->field_count; i++) {
			put_TEXT(file, stream, wire_text_of(event->fields[i].name));
			put_UINT(file, stream, event->fields[i].kind);
		}
	}
	return write_chunk(file, CHUNK_SCHEMA, 0);
}

/* A writer locks its file. Fails with EWOULDBLOCK if another process has this one. */
static int claim(const char *path)
{
	char old[PATH_MAX + sizeof(".old")];
	struct stat status, named;

	snprintf(old, sizeof(old), "%s.old", path);
	if (lstat(path, &named) == 0 && S_ISCHR(named.st_mode))
		return open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	for (int attempt = 0; attempt < 4; attempt++) {
		int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
		int code = 0;

		if (fd < 0)
			return -1;
		if (fstat(fd, &status) || !S_ISREG(status.st_mode))
			code = EINVAL;
		else if ((flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) ||
			 lstat(path, &named) || named.st_ino != status.st_ino)
			code = EWOULDBLOCK;
		else if (!status.st_size)
			return fd;
		else if (rename(path, old))
			code = errno;
		close(fd);
		errno = code;
		if (code)
			return -1;
	}
	errno = EWOULDBLOCK;
	return -1;
}

bool file_create(struct file *file, const char *path, bool is_taken)
{
	struct file_header header = { .magic = FILE_MAGIC, .version = FORMAT_VERSION };
	char own[PATH_MAX + 16];
	struct stat status;

	is_taken &= lstat(path, &status) || !S_ISCHR(status.st_mode);
	file->fd = is_taken ? -1 : claim(path);
	if (file->fd < 0 && (is_taken || errno == EWOULDBLOCK)) {
		snprintf(own, sizeof(own), "%s.%d", path, getpid());
		file->fd = claim(own);
	}
	if (file->fd < 0 || fstat(file->fd, &status))
		return fail(file, errno);
	file->device = status.st_dev;
	file->inode = status.st_ino;
	make_crc_table(file->crc_table);
	header.header_crc = checksum(file, &header, offsetof(struct file_header, header_crc));
	return write_bytes(file, &header, sizeof(header)) && write_schema(file);
}

void file_close(struct file *file)
{
	if (file->fd >= 0 && is_still_ours(file))
		close(file->fd);
	for (uint32_t i = 0; i < CLIENT_FIRST_STREAM + CLIENT_STREAMS; i++)
		free(file->streams[i].rows);
}
