#include "fixture.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>

static void assert_fails_with_code(struct error *err, int code)
{
	assert_int_equal(err ? err->code : 0, code);
	error_free(err);
}

static struct outcome read_file(int fd, void (*check)(const struct event *, uint64_t))
{
	AUTO_ARRAY blob file = contents_of(fd);

	return read_all(file.items, file.count, check);
}

static void a_full_disk_is_an_error_with_its_code(void **state)
{
	AUTO_CLOSE int fd = open("/dev/full", O_WRONLY | O_CLOEXEC);
	struct store_writer *writer;

	assert_fails_with_code(store_writer_new(fd, &writer), ENOSPC);
}

static void after_a_failed_write_every_call_fails_and_the_file_reads(void **state)
{
	AUTO_CLOSE int fd = file_of(NULL, 0);
	AUTO(store_writer) *writer = NULL;
	struct rlimit usual;

	assert_ok(store_writer_new(fd, &writer));
	assert_ok(store_append(writer, 0, &EVENT(leave, 1, .thread = 1)));
	assert_ok(store_flush(writer));
	assert_ok(store_append(writer, 0, &EVENT(leave, 2, .thread = 2)));

	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	setrlimit(RLIMIT_FSIZE,
		  &(struct rlimit){ store_written_bytes(writer) + 9, usual.rlim_max });

	struct error *err = store_flush(writer);

	setrlimit(RLIMIT_FSIZE, &usual);
	assert_fails_with_code(err, EFBIG);
	assert_fails_with_code(store_append(writer, 0, &EVENT(leave, 3, .thread = 3)), EFBIG);
	assert_fails_with_code(store_finish(writer), EFBIG);

	struct outcome outcome = read_file(fd, NULL);

	assert_int_equal(outcome.events, 1);
	assert_true(outcome.cut_short);
	assert_string_equal(outcome.damage, "");
}

static void a_full_stream_takes_the_others_with_it(void **state)
{
	AUTO_CLOSE int fd = file_of(NULL, 0);
	AUTO(store_writer) *writer = NULL;
	uint64_t events = 1;

	assert_ok(store_writer_new(fd, &writer));
	assert_ok(store_append(writer, 0, &EVENT(stack, 0, .id = 1)));

	/* These rows are all alike, so zstd would shrink them beyond the limit on expansion. */
	for (uint64_t before = store_written_bytes(writer); store_written_bytes(writer) == before;
	     events++)
		assert_ok(store_append(writer, 1, &EVENT(sample, 1, .stack = 1)));

	struct outcome outcome = read_file(fd, NULL);

	assert_string_equal(outcome.damage, "");
	assert_int_equal(outcome.events, events);
}

static void has_the_longest_text(const struct event *event, uint64_t position)
{
	assert_int_equal(event->name.text.size, LIMIT_TEXT_BYTES);
}

static void long_texts_are_cut_and_many_streams_flush_early(void **state)
{
	static const char text[LIMIT_TEXT_BYTES + 100];
	AUTO_CLOSE int fd = file_of(NULL, 0);
	AUTO(store_writer) *writer = NULL;

	assert_ok(store_writer_new(fd, &writer));

	uint64_t before = store_written_bytes(writer);

	for (uint32_t stream = 0; stream < 600; stream++)
		assert_ok(store_append(writer, stream,
				       &EVENT(name, 1, .text = { text, sizeof(text) })));
	assert_true(store_written_bytes(writer) > before);
	assert_ok(store_finish(writer));
	assert_int_equal(read_file(fd, has_the_longest_text).events, 600);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_full_disk_is_an_error_with_its_code),
		cmocka_unit_test(after_a_failed_write_every_call_fails_and_the_file_reads),
		cmocka_unit_test(a_full_stream_takes_the_others_with_it),
		cmocka_unit_test(long_texts_are_cut_and_many_streams_flush_early),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
