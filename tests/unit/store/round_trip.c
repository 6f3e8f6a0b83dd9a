#include "fixture.h"

static uint64_t random_number(uint64_t *seed)
{
	uint64_t bits = next_random(seed) % 66;

	if (bits >= 64)
		return bits == 64 ? UINT64_MAX : 0;
	return next_random(seed) >> bits;
}

/* The same seed gives the same event. Its texts point into `noise`. */
static struct event random_event(uint64_t *seed, uint64_t time_ns, const char *noise)
{
	struct event event = { .type = next_random(seed) % EVENT_TYPES, .time_ns = time_ns };
	const struct event_schema *schema = &wire_schema[event.type];

	for (size_t i = 0; i < schema->field_count; i++) {
		char *place = (char *)&event + schema->fields[i].offset;
		uint64_t number = random_number(seed);
		struct wire_text text = { noise + number % 211, number % 300 };

		if (schema->fields[i].kind == FIELD_TEXT)
			memcpy(place, &text, sizeof(text));
		else
			memcpy(place, &number, sizeof(number));
	}
	return event;
}

static void assert_same_event(const struct event *got, const struct event *wanted)
{
	const struct event_schema *schema = &wire_schema[wanted->type];

	assert_non_null(got);
	assert_int_equal(got->type, wanted->type);
	assert_int_equal(got->time_ns, wanted->time_ns);
	for (size_t i = 0; i < schema->field_count; i++) {
		const void *a = (const char *)got + schema->fields[i].offset;
		const void *b = (const char *)wanted + schema->fields[i].offset;
		const struct wire_text *got_text = a, *wanted_text = b;

		if (schema->fields[i].kind != FIELD_TEXT) {
			assert_memory_equal(a, b, sizeof(uint64_t));
			continue;
		}
		assert_int_equal(got_text->size, wanted_text->size);
		assert_memory_equal(got_text->data, wanted_text->data, wanted_text->size);
	}
}

static void round_trip(uint64_t first_seed, uint32_t streams, size_t count, uint64_t flush_every)
{
	AUTO_CLOSE int fd = file_of(NULL, 0);
	AUTO(store_writer) *writer = NULL;
	AUTO(store_reader) *reader = NULL;
	const struct event *got;
	uint64_t seed = first_seed, choices = ~first_seed;
	char noise[512];

	for (size_t i = 0; i < sizeof(noise); i++)
		noise[i] = (char)next_random(&choices);
	assert_ok(store_writer_new(fd, &writer));
	for (uint64_t i = 0, time_ns = 0; i < count; i++) {
		time_ns += 1 + (random_number(&seed) >> 24);

		struct event event = random_event(&seed, time_ns, noise);

		assert_ok(store_append(writer, next_random(&choices) % streams * 1001, &event));
		if (next_random(&choices) % flush_every == 0)
			assert_ok(store_flush(writer));
	}
	assert_ok(store_finish(writer));

	seed = first_seed;
	assert_ok(store_reader_from_fd(fd, "the file", &reader));
	for (uint64_t i = 0, time_ns = 0; i < count; i++) {
		time_ns += 1 + (random_number(&seed) >> 24);

		struct event wanted = random_event(&seed, time_ns, noise);

		assert_ok(store_next(reader, &got));
		assert_same_event(got, &wanted);
	}
	assert_ok(store_next(reader, &got));
	assert_null(got);

	const struct store_status *status = store_status(reader);

	assert_false(status->cut_short);
	assert_null(status->damage);
	assert_int_equal(status->format_version, 1);
	assert_int_equal(status->streams, count ? streams : 0);
	assert_int_equal(status->size_bytes, store_written_bytes(writer));
}

static void every_event_and_field_comes_back(void **state)
{
	for (uint64_t seed = 1; seed <= 10; seed++)
		round_trip(seed, 1, 2000, 100);
}

static void streams_merge_in_time_order(void **state)
{
	for (uint32_t streams = 2; streams < 40; streams += 5)
		round_trip(streams, streams, 3000, 300);
}

static void full_chunks_come_back(void **state)
{
	round_trip(99, 2, 60000, UINT64_MAX);
}

static void a_recording_may_have_no_events(void **state)
{
	round_trip(1, 1, 0, 1);
}

static void the_schema_names_each_member_of_the_structs(void **state)
{
	const struct event_schema *schema = wire_schema;
	size_t field = 0;
	struct event event;

#define CHECK_FIELD(field_kind, member)                                   \
	assert_string_equal(schema->fields[field].name, #member);         \
	assert_int_equal(schema->fields[field].kind, FIELD_##field_kind); \
	assert_ptr_equal((char *)&event + schema->fields[field++].offset, &fields->member);
#define CHECK_EVENT(event_name, role)                                        \
	{                                                                    \
		const struct event_##event_name *fields = &event.event_name; \
		assert_string_equal(schema->name, #event_name);              \
		WIRE_##event_name(CHECK_FIELD);                              \
		assert_int_equal((schema++)->field_count, field);            \
		field = 0;                                                   \
	}
	WIRE_EVENTS(CHECK_EVENT)
	assert_true(wire_schema[EVENT_context_switch].is_activity);
	assert_false(wire_schema[EVENT_start].is_activity);
}

static void thread_is_position(const struct event *event, uint64_t position)
{
	assert_int_equal(event->leave.thread, position);
	assert_int_equal(event->time_ns, 50);
}

static void ties_go_to_the_lower_stream_and_times_never_fall(void **state)
{
	AUTO_CLOSE int fd = file_of(NULL, 0);
	AUTO(store_writer) *writer = NULL;

	assert_ok(store_writer_new(fd, &writer));
	assert_ok(store_append(writer, UINT32_MAX, &EVENT(leave, 50, .thread = 4)));
	assert_ok(store_append(writer, 7, &EVENT(leave, 50, .thread = 1)));
	assert_ok(store_append(writer, 7, &EVENT(leave, 40, .thread = 2)));
	assert_ok(store_flush(writer));
	assert_ok(store_append(writer, 7, &EVENT(leave, 30, .thread = 3)));
	assert_ok(store_append(writer, 0, &EVENT(leave, 50, .thread = 0)));
	assert_ok(store_finish(writer));

	AUTO_ARRAY blob file = contents_of(fd);

	assert_int_equal(read_all(file.items, file.count, thread_is_position).events, 5);
}

static void signed_numbers_fold_their_sign(void **state)
{
	const int64_t values[] = { 0, -1, 1, -2, 2 };

	for (size_t i = 0; i < COUNT_OF(values); i++) {
		assert_int_equal(zigzag_encode(values[i]), i);
		assert_int_equal(zigzag_decode(i), values[i]);
	}
	assert_int_equal(zigzag_decode(zigzag_encode(INT64_MIN)), INT64_MIN);
	assert_int_equal(zigzag_decode(zigzag_encode(INT64_MAX)), INT64_MAX);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_event_and_field_comes_back),
		cmocka_unit_test(streams_merge_in_time_order),
		cmocka_unit_test(full_chunks_come_back),
		cmocka_unit_test(a_recording_may_have_no_events),
		cmocka_unit_test(the_schema_names_each_member_of_the_structs),
		cmocka_unit_test(ties_go_to_the_lower_stream_and_times_never_fall),
		cmocka_unit_test(signed_numbers_fold_their_sign),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
