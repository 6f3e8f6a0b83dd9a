/* Recordings in memory, and a second writer that builds them by hand, well-formed or not. */
#pragma once
#include "base/array.h"
#include "store/reader.h"
#include "store/writer.h"
#include "unit.h"
#include "wire/chunk.h"

typedef ARRAY(uint8_t) blob;

/* A file in memory that holds `size` bytes, positioned at its end. */
int file_of(const void *data, size_t size);
blob contents_of(int fd);

void add_bytes(blob *to, const void *data, size_t size);
void add_number(blob *to, uint64_t value);
void add_text(blob *to, const char *text);

#define add_numbers(to, ...)                                       \
	do {                                                       \
		const uint64_t numbers_[] = { __VA_ARGS__ };       \
		for (size_t i_ = 0; i_ < COUNT_OF(numbers_); i_++) \
			add_number(to, numbers_[i_]);              \
	} while (0)

/* An entry of a schema: an event and its count of fields, or a field and its kind. */
void add_entry(blob *to, const char *name, uint64_t number);

void add_file_header(blob *file, uint32_t version);

/* Fills in the magic and the checksums, and the sizes that `header` leaves at 0. */
void add_chunk(blob *file, struct chunk_header header, const blob *payload);

/* A file whose schema has one event: `leave`, with its thread. */
blob small_schema_file(void);

/* What reading a whole file gave. */
struct outcome {
	char error[512], damage[256];
	uint64_t events, unknown_events;
	bool cut_short;
};

/* `check`, unless NULL, sees each event with its position. */
struct outcome read_all(const void *data, size_t size,
			void (*check)(const struct event *event, uint64_t position));

#define assert_contains(text, words)                                    \
	do {                                                            \
		if (!strstr(text, words))                               \
			fail_msg("wanted '%s', got '%s'", words, text); \
	} while (0)
