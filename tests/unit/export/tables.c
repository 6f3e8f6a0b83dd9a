/* Values that no real program records on demand. */
#include "base/text.h"
#include "export/query.h"
#include "store/writer.h"
#include "unit.h"

#include <sys/mman.h>

struct recording {
	int fd;
	char path[32];
	struct model *model;
	struct export_request request;
};

/* It has no threads, and so no critical path. */
static int record(void **state)
{
	static const char bytes[] = "a\0\xff\\\xc3\xa9\xc3";
	const struct event events[] = {
		EVENT(start, 1, .target = TARGET_PROCESSES),
		EVENT(property, 2, wire_text_of("k"), { bytes, sizeof(bytes) - 1 }),
		EVENT(context_switch, 3, .arg0 = UINT64_MAX - 1),
	};
	struct recording *made = *state = calloc(1, sizeof(*made));
	AUTO(store_writer) *writer = NULL;

	if (!made)
		return -1;
	made->fd = memfd_create("recording", MFD_CLOEXEC);
	snprintf(made->path, sizeof(made->path), "/proc/self/fd/%d", made->fd);
	assert_null(store_writer_new(made->fd, &writer));
	for (size_t i = 0; i < COUNT_OF(events); i++)
		assert_null(store_append(writer, 0, &events[i]));
	assert_null(store_finish(writer));
	assert_null(model_load(made->path, -1, &made->model));
	made->request = (struct export_request){ made->model, .path = made->path };
	return 0;
}

static int forget(void **state)
{
	struct recording *made = *state;

	close(made->fd);
	model_free(made->model);
	free(made);
	return 0;
}

static const struct export_request *request_of(void **state)
{
	return &((const struct recording *)*state)->request;
}

static void any_bytes_and_all_64_bits_survive_in_sql(void **state)
{
	CLEANUP(query_result_free) struct query_result result = { 0 };

	assert_null(query_run(
		request_of(state),
		"SELECT value, printf('%u', arg0) FROM event_property, event_context_switch",
		&result));
	assert_string_equal(table_row(result.rows, 0)[0].text, "a\\x00\\xff\\x5c\xc3\xa9\\xc3");
	assert_string_equal(table_row(result.rows, 0)[1].text, "18446744073709551614");
}

static void any_bytes_and_all_64_bits_survive_in_json_lines(void **state)
{
	const struct format *const *format = formats;
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	while (!text_equal((*format)->name, "jsonl"))
		format++;
	assert_null((*format)->write(request_of(state), out));
	fclose(out);
	assert_non_null(strstr(text, "\"value\":\"a\\\\x00\\\\xff\\\\x5c\xc3\xa9\\\\xc3\"}\n"));
	assert_non_null(strstr(text, "\"arg0\":18446744073709551614,"));
}

static void query_says_why_a_view_has_no_table(void **state)
{
	CLEANUP(query_result_free) struct query_result result = { 0 };
	struct error *err = query_run(request_of(state), "SELECT * FROM critical_path", &result);

	assert_true(err &&
		    text_starts_with(err->message, "this recording has no table critical_path: "));
	error_free(err);
}

static void count_stage(void *context, const char *stage, uint64_t done, uint64_t total)
{
	assert_string_equal(stage, "building threads");
	++*(int *)context;
}

static void query_builds_only_the_tables_that_it_names(void **state)
{
	CLEANUP(query_result_free) struct query_result result = { 0 };
	struct export_request request = *request_of(state);
	int stages = 0;

	request.progress = &(struct progress){ count_stage, &stages };
	assert_null(query_run(&request, "SELECT id AS my_samples FROM THREADS", &result));
	assert_int_equal(stages, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_bytes_and_all_64_bits_survive_in_sql),
		cmocka_unit_test(any_bytes_and_all_64_bits_survive_in_json_lines),
		cmocka_unit_test(query_says_why_a_view_has_no_table),
		cmocka_unit_test(query_builds_only_the_tables_that_it_names),
	};

	return cmocka_run_group_tests(tests, record, forget);
}
