/* Reads a recording's streams, merged in time order. The file is untrusted. */
#pragma once
#include "base/cleanup.h"
#include "base/error.h"
#include "wire/schema.h"

struct store_reader;

/* Complete once store_next() has reached the end. */
struct store_status {
	uint32_t format_version;
	uint64_t size_bytes, chunks, streams;
	uint64_t unknown_events; /* of types from a later version, which were skipped */
	bool cut_short;		 /* the file ends early, or reading stopped at damage */
	const char *damage;	 /* what is wrong and at which byte; NULL if it merely ends early */
};

/* Fails on a file that is no recording, or whose header or schema cannot be read. */
struct error *store_reader_open(const char *path, struct store_reader **out);

/* The same for an open file, which stays the caller's. `name` is for messages. */
struct error *store_reader_from_fd(int fd, const char *name, struct store_reader **out);

/*
 * Yields the next event, or NULL at the end. It is valid until the next call. Damage is no error:
 * the events end there, and the status says so.
 */
struct error *store_next(struct store_reader *reader, const struct event **event);

const struct store_status *store_status(const struct store_reader *reader);

void store_reader_free(struct store_reader *reader);
DEFINE_AUTO(store_reader, store_reader_free)
