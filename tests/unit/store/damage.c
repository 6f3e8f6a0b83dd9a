#include "fixture.h"

#include <sys/stat.h>

enum {
	CHUNKS = 4,
	EVENTS_EACH = 40,
	EVENTS = CHUNKS * EVENTS_EACH,
};

/* Chunk `i` of events spans `starts[i]` to `starts[i + 1]`. The end chunk follows. */
struct sample {
	blob file;
	size_t starts[CHUNKS + 1];
};

static int make_sample(void **state)
{
	AUTO_CLOSE int fd = file_of(NULL, 0);
	AUTO(store_writer) *writer = NULL;
	struct sample *sample = test_calloc(1, sizeof(*sample));

	assert_ok(store_writer_new(fd, &writer));
	sample->starts[0] = store_written_bytes(writer);
	for (uint64_t i = 0; i < EVENTS; i++) {
		assert_ok(store_append(
			writer, i / EVENTS_EACH % 2,
			&EVENT(rename, i * i * 977, .thread = i, .name = wire_text_of("a name"))));
		if ((i + 1) % EVENTS_EACH)
			continue;
		assert_ok(store_flush(writer));
		sample->starts[(i + 1) / EVENTS_EACH] = store_written_bytes(writer);
	}
	assert_ok(store_finish(writer));
	sample->file = contents_of(fd);
	*state = sample;
	return 0;
}

static int free_sample(void **state)
{
	struct sample *sample = *state;

	array_free(&sample->file);
	test_free(sample);
	return 0;
}

static void is_original(const struct event *event, uint64_t position)
{
	assert_int_equal(event->type, EVENT_rename);
	assert_int_equal(event->rename.thread, position);
	assert_int_equal(event->time_ns, position * position * 977);
}

static size_t chunks_before(const struct sample *sample, size_t offset)
{
	size_t chunks = 0;

	while (chunks < CHUNKS && sample->starts[chunks + 1] <= offset)
		chunks++;
	return chunks;
}

static void assert_damaged_at(const struct outcome *outcome, size_t offset)
{
	char place[32];

	snprintf(place, sizeof(place), "byte %zu:", offset);
	assert_contains(outcome->damage, place);
	assert_true(outcome->cut_short);
}

static void every_prefix_is_cut_short_and_keeps_its_whole_chunks(void **state)
{
	const struct sample *sample = *state;

	for (size_t size = 1; size <= sample->file.count; size++) {
		struct outcome outcome = read_all(sample->file.items, size, is_original);

		if (size < sample->starts[0]) {
			assert_contains(outcome.error, "cut short");
			continue;
		}
		assert_string_equal(outcome.error, "");
		assert_string_equal(outcome.damage, "");
		assert_int_equal(outcome.cut_short, size < sample->file.count);
		assert_int_equal(outcome.events, chunks_before(sample, size) * EVENTS_EACH);
	}
}

static void no_flipped_bit_is_silent(void **state)
{
	struct sample *sample = *state;

	for (size_t bit = 0; bit < sample->file.count * 8; bit++) {
		size_t offset = bit / 8, chunks = chunks_before(sample, offset);

		sample->file.items[offset] ^= 1U << bit % 8;

		struct outcome outcome =
			read_all(sample->file.items, sample->file.count, is_original);

		sample->file.items[offset] ^= 1U << bit % 8;
		if (offset < sample->starts[0]) {
			assert_contains(outcome.error, offset < 8 ? "not a wallpath" : "damaged");
			continue;
		}
		assert_damaged_at(&outcome, sample->starts[chunks]);
		assert_int_equal(outcome.events, chunks * EVENTS_EACH);
	}
}

static void a_missing_repeated_or_reordered_chunk_is_noticed(void **state)
{
	static const struct {
		const char *order;
		size_t good_chunks;
	} cases[] = { { "023", 1 }, { "01123", 2 }, { "0213", 1 }, { "123", 0 }, { "012", 3 } };
	const struct sample *sample = *state;
	const size_t *starts = sample->starts;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_ARRAY blob file = { 0 };

		add_bytes(&file, sample->file.items, starts[0]);
		for (const char *at = cases[i].order; *at; at++)
			add_bytes(&file, sample->file.items + starts[*at - '0'],
				  starts[*at - '0' + 1] - starts[*at - '0']);
		add_bytes(&file, sample->file.items + starts[CHUNKS], sizeof(struct chunk_header));

		struct outcome outcome = read_all(file.items, file.count, is_original);

		assert_damaged_at(&outcome, starts[cases[i].good_chunks]);
		assert_contains(outcome.damage, "missing, repeated or out of order");
		assert_int_equal(outcome.events, cases[i].good_chunks * EVENTS_EACH);
	}
}

static void bytes_after_the_end_are_damage(void **state)
{
	const struct sample *sample = *state;
	AUTO_ARRAY blob file = { 0 };

	add_bytes(&file, sample->file.items, sample->file.count);
	add_bytes(&file, "x", 1);

	struct outcome outcome = read_all(file.items, file.count, is_original);

	assert_damaged_at(&outcome, sample->file.count);
	assert_int_equal(outcome.events, EVENTS);
}

static void foreign_files_are_named(void **state)
{
	AUTO_ARRAY blob newer = { 0 };

	add_file_header(&newer, 2);
	assert_contains(read_all(newer.items, newer.count, NULL).error, "format version 2");
	assert_contains(read_all("", 0, NULL).error, "is empty");
	assert_contains(read_all("hi\n", 3, NULL).error, "not a wallpath recording");
	assert_contains(read_all("PERFILE2\x68\0\0\0\0\0\0\0", 16, NULL).error, "a perf recording");
}

static void special_files_are_refused_without_blocking(void **state)
{
	char folder[] = "/tmp/wallpath-test-XXXXXX", path[64];
	struct store_reader *reader;

	assert_non_null(mkdtemp(folder));
	snprintf(path, sizeof(path), "%s/fifo", folder);
	assert_fails_with(store_reader_open(path, &reader), "No such file");
	assert_int_equal(mkfifo(path, 0600), 0);
	assert_fails_with(store_reader_open(path, &reader), "is a pipe");
	assert_fails_with(store_reader_open(folder, &reader), "is a directory");
	assert_fails_with(store_reader_open("/dev/zero", &reader), "not a regular file");
	assert_int_equal(unlink(path) || rmdir(folder), 0);
}

static void a_file_that_shrinks_while_it_is_read_is_damaged(void **state)
{
	const struct sample *sample = *state;
	AUTO_CLOSE int fd = file_of(sample->file.items, sample->file.count);
	AUTO(store_reader) *reader = NULL;
	const struct event *event;

	assert_ok(store_reader_from_fd(fd, "the file", &reader));
	assert_int_equal(ftruncate(fd, (off_t)sample->starts[0]), 0);
	assert_ok(store_next(reader, &event));
	assert_null(event);
	assert_contains(store_status(reader)->damage, "changed while");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_prefix_is_cut_short_and_keeps_its_whole_chunks),
		cmocka_unit_test(no_flipped_bit_is_silent),
		cmocka_unit_test(a_missing_repeated_or_reordered_chunk_is_noticed),
		cmocka_unit_test(bytes_after_the_end_are_damage),
		cmocka_unit_test(foreign_files_are_named),
		cmocka_unit_test(special_files_are_refused_without_blocking),
		cmocka_unit_test(a_file_that_shrinks_while_it_is_read_is_damaged),
	};

	return cmocka_run_group_tests(tests, make_sample, free_sample);
}
