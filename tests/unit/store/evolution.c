/* Files from versions whose schema differs from this one's. */
#include "fixture.h"

static void is_as_written(const struct event *event, uint64_t position)
{
	if (position == 0) {
		assert_int_equal(event->type, EVENT_exit);
		assert_int_equal(event->time_ns, 100);
		assert_int_equal(event->exit.thread, 7);
		assert_int_equal(event->exit.status, 9);
		assert_int_equal(event->exit.ends_process, 1);
		return;
	}
	assert_int_equal(event->type, EVENT_exec);
	assert_int_equal(event->time_ns, 111);
	assert_int_equal(event->exec.thread, 0);
	assert_int_equal(event->exec.tid, 0);
	assert_int_equal(event->exec.command.size, 0);
	assert_int_equal(event->exec.name.size, 2);
	assert_memory_equal(event->exec.name.data, "xz", 2);
}

static void events_and_fields_are_matched_by_name(void **state)
{
	AUTO_ARRAY blob schema = { 0 };
	AUTO_ARRAY blob rows = { 0 };
	AUTO_ARRAY blob file = { 0 };

	add_entry(&schema, "from_the_future", 2);
	add_entry(&schema, "text", FIELD_TEXT);
	add_entry(&schema, "balance", FIELD_INT);
	/* Reordered, and with two more fields. */
	add_entry(&schema, "exit", 5);
	add_entry(&schema, "ends_process", FIELD_UINT);
	add_entry(&schema, "last_words", FIELD_TEXT);
	add_entry(&schema, "status", FIELD_UINT);
	add_entry(&schema, "regrets", FIELD_INT);
	add_entry(&schema, "thread", FIELD_UINT);
	/* With two fields missing, and one of another kind. */
	add_entry(&schema, "exec", 2);
	add_entry(&schema, "tid", FIELD_TEXT);
	add_entry(&schema, "name", FIELD_TEXT);

	add_numbers(&rows, 1, 0, 1, 1, 'x', 9, zigzag_encode(-300), 7);
	add_numbers(&rows, 0, 5, 2, 'h', 'i', zigzag_encode(-1));
	add_numbers(&rows, 2, 6, 1, '5', 2, 'x', 'z');

	add_file_header(&file, 1);
	add_chunk(&file, (struct chunk_header){ .kind = CHUNK_SCHEMA }, &schema);
	add_chunk(&file,
		  (struct chunk_header){ .kind = CHUNK_EVENTS,
					 .sequence = 1,
					 .event_count = 3,
					 .first_ns = 100,
					 .last_ns = 111 },
		  &rows);
	add_chunk(&file, (struct chunk_header){ .kind = CHUNK_END, .sequence = 2 }, &(blob){ 0 });

	struct outcome outcome = read_all(file.items, file.count, is_as_written);

	assert_string_equal(outcome.error, "");
	assert_false(outcome.cut_short);
	assert_int_equal(outcome.events, 2);
	assert_int_equal(outcome.unknown_events, 1);
}

/* Frees the schema. */
static void assert_refused(blob *schema, const char *words)
{
	AUTO_ARRAY blob file = { 0 };

	add_file_header(&file, 1);
	add_chunk(&file, (struct chunk_header){ .kind = CHUNK_SCHEMA }, schema);
	array_free(schema);
	assert_contains(read_all(file.items, file.count, NULL).error, words);
}

static void a_schema_that_cannot_be_followed_is_refused(void **state)
{
	blob schema = { 0 };

	add_entry(&schema, "leave", 1);
	add_entry(&schema, "thread", 3);
	assert_refused(&schema, "unknown kind of field");

	add_entry(&schema, "leave", 2);
	add_entry(&schema, "thread", FIELD_UINT);
	assert_refused(&schema, "malformed");

	add_entry(&schema, "leave", 2);
	add_entry(&schema, "thread", FIELD_UINT);
	add_entry(&schema, "thread", FIELD_UINT);
	assert_refused(&schema, "twice");
}

static void a_schema_beyond_the_limits_is_refused(void **state)
{
	blob schema = { 0 };

	add_entry(&schema, "wide", LIMIT_FIELDS + 1);
	assert_refused(&schema, "limit of 256 fields");

	for (int i = 0; i <= LIMIT_EVENT_TYPES; i++)
		add_entry(&schema, "many", 0);
	assert_refused(&schema, "limit of 1024 event types");

	while (schema.count <= LIMIT_SCHEMA_BYTES)
		add_entry(&schema, "long", 0);
	assert_refused(&schema, "limit of 262144 bytes");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(events_and_fields_are_matched_by_name),
		cmocka_unit_test(a_schema_that_cannot_be_followed_is_refused),
		cmocka_unit_test(a_schema_beyond_the_limits_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
