/* Files whose checksums are right, and whose contents no writer would make. */
#include "fixture.h"

#include <zstd.h>

static struct outcome read_chunk(struct chunk_header header, const blob *payload)
{
	AUTO_ARRAY blob file = small_schema_file();

	header.kind = header.kind ?: CHUNK_EVENTS;
	header.event_count = header.event_count ?: 1;
	header.sequence = 1;
	add_chunk(&file, header, payload);
	return read_all(file.items, file.count, NULL);
}

static void impossible_headers_are_damage(void **state)
{
	static const struct {
		struct chunk_header header;
		const char *words;
	} cases[] = {
		{ { .stored_bytes = UINT32_MAX }, "exceeds the limit" },
		{ { .codec = CODEC_ZSTD, .raw_bytes = LIMIT_CHUNK_BYTES + 1 },
		  "exceeds the limit" },
		{ { .codec = CODEC_ZSTD, .raw_bytes = 3 * LIMIT_EXPANSION + 1 }, "expands beyond" },
		{ { .codec = CODEC_ZSTD }, "does not decompress" },
		{ { .codec = 2 }, "codec, 2, is unknown" },
		{ { .kind = 4 }, "kind, 4, is unknown" },
		{ { .kind = CHUNK_SCHEMA }, "second schema" },
		{ { .kind = CHUNK_END }, "does not suit its kind" },
		{ { .raw_bytes = 4 }, "sizes disagree" },
		{ { .event_count = 2 }, "count of events" },
		{ { .first_ns = 1 }, "ends before it starts" },
		{ { .last_ns = 1 }, "do not end where" },
	};
	AUTO_ARRAY blob row = { 0 };

	add_numbers(&row, 0, 0, 7);
	assert_string_equal(read_chunk((struct chunk_header){ 0 }, &row).damage, "");
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_contains(read_chunk(cases[i].header, &row).damage, cases[i].words);
}

static void impossible_rows_are_damage(void **state)
{
	static const struct {
		uint8_t bytes[4];
		size_t size;
		uint64_t last_ns;
		const char *words;
	} cases[] = {
		{ { 1, 0, 7 }, 3, 0, "no valid type" },
		{ { 0, 1, 7 }, 3, 0, "outside its range" },
		{ { 0, 1, 7 }, 3, 1, "not at its stated time" },
		{ { 0, 0, 0x80 }, 3, 0, "malformed" },
		{ { 0, 0, 7, 0 }, 4, 0, "do not end where" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_ARRAY blob rows = { 0 };
		struct chunk_header header = { .last_ns = cases[i].last_ns };

		add_bytes(&rows, cases[i].bytes, cases[i].size);
		assert_contains(read_chunk(header, &rows).damage, cases[i].words);
	}
}

static void a_stream_may_not_go_back_in_time(void **state)
{
	AUTO_ARRAY blob file = small_schema_file();
	AUTO_ARRAY blob row = { 0 };

	add_numbers(&row, 0, 0, 7);
	for (uint64_t i = 1; i <= 2; i++)
		add_chunk(&file,
			  (struct chunk_header){ .kind = CHUNK_EVENTS,
						 .sequence = i,
						 .event_count = 1,
						 .first_ns = 9 - i,
						 .last_ns = 9 - i },
			  &row);
	assert_contains(read_all(file.items, file.count, NULL).damage, "back in time");
}

/* Each stream has one chunk. */
static struct outcome read_streams(uint32_t count, struct chunk_header header, const blob *payload)
{
	AUTO_ARRAY blob file = small_schema_file();

	header.kind = CHUNK_EVENTS;
	for (header.stream = 0; header.stream < count; header.stream++) {
		header.sequence++;
		add_chunk(&file, header, payload);
	}
	return read_all(file.items, file.count, NULL);
}

static void streams_are_limited(void **state)
{
	AUTO_ARRAY blob row = { 0 };

	add_numbers(&row, 0, 0, 7);

	struct outcome outcome =
		read_streams(LIMIT_STREAMS + 1, (struct chunk_header){ .event_count = 1 }, &row);

	assert_contains(outcome.damage, "limit of 65536 streams");
	assert_int_equal(outcome.events, LIMIT_STREAMS);
}

static void buffered_memory_is_limited(void **state)
{
	AUTO_ARRAY blob rows = { 0 };
	AUTO_ARRAY blob packed = { 0 };
	uint64_t seed = 1;

	/* The second event is later than the first, so every stream's chunk is open at once. */
	add_numbers(&rows, 0, 0, 7, 0, 1, 7);
	while (rows.count < LIMIT_CHUNK_BYTES)
		add_number(&rows, rows.count < 32768 ? next_random(&seed) % 128 : 0);
	assert_true(array_reserve(&packed, rows.count));
	packed.count = ZSTD_compress(packed.items, rows.count, rows.items, rows.count, 1);

	struct chunk_header header = {
		.codec = CODEC_ZSTD, .event_count = 2, .last_ns = 1, .raw_bytes = LIMIT_CHUNK_BYTES
	};
	struct outcome outcome = read_streams(100, header, &packed);

	assert_contains(outcome.damage, "limit of 256 MiB");
	assert_int_equal(outcome.events, LIMIT_BUFFERED_BYTES / LIMIT_CHUNK_BYTES);
}

static void a_text_is_limited(void **state)
{
	AUTO_ARRAY blob schema = { 0 };
	AUTO_ARRAY blob row = { 0 };
	AUTO_ARRAY blob file = { 0 };

	add_entry(&schema, "name", 1);
	add_entry(&schema, "text", FIELD_TEXT);
	add_numbers(&row, 0, 0, LIMIT_TEXT_BYTES + 1);
	for (int i = 0; i <= LIMIT_TEXT_BYTES; i++)
		add_number(&row, 'x');
	add_file_header(&file, 1);
	add_chunk(&file, (struct chunk_header){ .kind = CHUNK_SCHEMA }, &schema);
	add_chunk(&file,
		  (struct chunk_header){ .kind = CHUNK_EVENTS, .sequence = 1, .event_count = 1 },
		  &row);
	assert_contains(read_all(file.items, file.count, NULL).damage, "text beyond the limit");
}

static void random_payloads_are_safe_to_read(void **state)
{
	AUTO_CLOSE int fd = file_of(NULL, 0);
	AUTO(store_writer) *writer = NULL;
	uint64_t seed = 1;

	assert_ok(store_writer_new(fd, &writer));
	for (int round = 0; round < 2000; round++) {
		AUTO_ARRAY blob file = contents_of(fd);
		AUTO_ARRAY blob noise = { 0 };
		struct chunk_header header = { .kind = CHUNK_EVENTS,
					       .sequence = 1,
					       .event_count = 50,
					       .last_ns = UINT64_MAX };

		add_numbers(&noise, next_random(&seed) % EVENT_TYPES, 0);
		while (noise.count < 200)
			add_number(&noise, next_random(&seed) % (round % 2 ? EVENT_TYPES : 300));
		add_chunk(&file, header, &noise);
		assert_contains(read_all(file.items, file.count, NULL).damage, "the chunk at byte");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(impossible_headers_are_damage),
		cmocka_unit_test(impossible_rows_are_damage),
		cmocka_unit_test(a_stream_may_not_go_back_in_time),
		cmocka_unit_test(streams_are_limited),
		cmocka_unit_test(buffered_memory_is_limited),
		cmocka_unit_test(a_text_is_limited),
		cmocka_unit_test(random_payloads_are_safe_to_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
