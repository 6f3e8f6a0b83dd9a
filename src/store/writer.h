/* Writes a recording: an append-only log of checksummed chunks. See docs/format.md. */
#pragma once
#include "base/cleanup.h"
#include "base/error.h"
#include "wire/schema.h"

struct store_writer;

/* Writes the header and the schema to `fd`, which stays the caller's. */
struct error *store_writer_new(int fd, struct store_writer **out);

/*
 * Adds an event to a stream. A stream's times never fall: an earlier one is raised to the latest.
 * A chunk is written once it holds 1 MiB. After a failed write, every call fails.
 */
struct error *store_append(struct store_writer *writer, uint32_t stream, const struct event *event);

/* Writes what every stream holds. */
struct error *store_flush(struct store_writer *writer);

/* Flushes, and marks the recording as whole. Without this it reads as cut short. */
struct error *store_finish(struct store_writer *writer);

uint64_t store_written_bytes(const struct store_writer *writer);

void store_writer_free(struct store_writer *writer);
DEFINE_AUTO(store_writer, store_writer_free)
