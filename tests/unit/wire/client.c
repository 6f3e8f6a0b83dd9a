#include "unit.h"
#include "wire/client_reader.h"

#include <stdlib.h>

enum {
	CAPACITY = 8,
	RINGS = 2,
};

struct bench {
	struct client_output output;
	struct client_reader reader;
	struct client_memory *memory;
	struct seen {
		uint32_t stream;
		uint64_t time_ns;
	} seen[64];
	size_t count;
	uint64_t lost;
};

static bool note(struct client_output *output, uint32_t stream, const struct event *event)
{
	struct bench *bench = (struct bench *)output;

	if (event->type == EVENT_loss)
		bench->lost += event->loss.count;
	if (event->type == EVENT_instant)
		bench->seen[bench->count++] = (struct seen){ stream, event->time_ns };
	return true;
}

static uint64_t identify(struct client_reader *reader, uint32_t tid, struct wire_text name,
			 uint32_t stream, uint64_t time_ns)
{
	return tid;
}

static void put(struct bench *bench, int ring_index, struct client_event event)
{
	struct client_ring *ring = &bench->memory->rings[ring_index];
	struct client_event *events = (void *)((char *)bench->memory + ring->offset);

	events[ring->head++ % CAPACITY] = event;
}

static void put_instant(struct bench *bench, int ring_index, uint64_t time_ns)
{
	put(bench, ring_index, (struct client_event){ .time = time_ns, .kind = CLIENT_INSTANT });
}

static int set_up(void **state)
{
	size_t ring_bytes = CAPACITY * sizeof(struct client_event);
	size_t size_bytes = sizeof(struct client_memory) + CLIENT_PAGE_BYTES;
	struct bench *bench = *state = calloc(1, sizeof(*bench));

	bench->memory = memset(aligned_alloc(CLIENT_PAGE_BYTES, size_bytes), 0, size_bytes);
	bench->output.accept = note;
	bench->reader = (struct client_reader){ .output = &bench->output,
						.memory = bench->memory,
						.size_bytes = size_bytes,
						.identify = identify };
	client_reader_begin(&bench->reader,
			    &(struct client_settings){ .deterministic = CLIENT_ON });
	bench->memory->ring_count = RINGS;
	for (int i = 0; i < RINGS; i++) {
		bench->memory->rings[i] = (struct client_ring){
			.offset = sizeof(struct client_memory) + (size_t)i * ring_bytes,
			.capacity = CAPACITY,
			.session = bench->memory->session,
		};
		put(bench, i, (struct client_event){ .time = 1, .kind = CLIENT_THREAD, .id = 1 });
	}
	return 0;
}

static int tear_down(void **state)
{
	struct bench *bench = *state;

	client_reader_end(&bench->reader);
	free(bench->memory);
	free(bench);
	return 0;
}

static void a_late_event_keeps_its_time_in_another_stream(void **state)
{
	static const struct seen wanted[] = {
		{ 2, 10 }, { 2, 20 }, { 2, 30 }, { 3, 25 }, { 3, 50 }
	};
	struct bench *bench = *state;

	put_instant(bench, 0, 10);
	put_instant(bench, 0, 30);
	put_instant(bench, 0, 50);
	put_instant(bench, 1, 20);
	assert_true(client_reader_drain(&bench->reader, 40));
	put_instant(bench, 1, 25);
	assert_true(client_reader_drain(&bench->reader, 60));
	assert_int_equal(bench->count, COUNT_OF(wanted));
	for (size_t i = 0; i < COUNT_OF(wanted); i++) {
		assert_int_equal(bench->seen[i].stream, wanted[i].stream);
		assert_int_equal(bench->seen[i].time_ns, wanted[i].time_ns);
	}
}

static void a_ring_that_leaves_the_memory_is_a_loss(void **state)
{
	struct bench *bench = *state;

	put_instant(bench, 0, 10);
	put_instant(bench, 1, 20);
	bench->memory->rings[0].capacity = CLIENT_PAGE_BYTES / sizeof(struct client_event) + 1;
	assert_true(client_reader_drain(&bench->reader, 40));
	assert_int_equal(bench->count, 1);
	assert_int_equal(bench->lost, 1);
}

static void a_head_or_a_length_out_of_range_is_a_loss(void **state)
{
	struct bench *bench = *state;

	bench->memory->rings[0].head = CAPACITY + 1;
	put(bench, 1,
	    (struct client_event){
		    .time = 5, .kind = CLIENT_INSTANT, .payload_bytes = CLIENT_PAYLOAD_BYTES + 1 });
	assert_true(client_reader_drain(&bench->reader, 40));
	assert_int_equal(bench->count, 0);
	assert_int_equal(bench->lost, 2);
}

static void ticks_are_placed_between_notes(void **state)
{
	struct tick_scale scale = { 0 };

	for (uint64_t i = 1; i <= 40; i++)
		tick_scale_note(&scale, 1000 * i, 500 * i);
	tick_scale_note(&scale, 41000, 20250);
	assert_int_equal(tick_scale_ns(&scale, 40400), 20100);
	assert_int_equal(tick_scale_ns(&scale, 39500), 19750);
	assert_int_equal(tick_scale_ns(&scale, 2500), 1250);
	assert_int_equal(tick_scale_ns(&scale, 7), 500);
	assert_int_equal(tick_scale_ns(&scale, 41001), INT64_MAX);
	tick_scale_note(&scale, 100, 30000);
	tick_scale_note(&scale, 300, 30100);
	assert_int_equal(tick_scale_ns(&scale, 200), 30050);
}

static void the_defaults_are_the_documented_ones(void **state)
{
	struct client_settings plain = { 0 }, small = { .buffer_events = 100 };

	client_settings_complete(&plain);
	client_settings_complete(&small);
	assert_int_equal(plain.buffer_events, 2048);
	assert_int_equal(plain.drain_events, 512);
	assert_int_equal(plain.wall_clock, CLIENT_ON);
	assert_int_equal(plain.deterministic, CLIENT_OFF);
	assert_true(client_scope_is_enabled(&plain, "any"));
	assert_int_equal(small.drain_events, 25);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_late_event_keeps_its_time_in_another_stream,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_ring_that_leaves_the_memory_is_a_loss, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(a_head_or_a_length_out_of_range_is_a_loss, set_up,
						tear_down),
		cmocka_unit_test(ticks_are_placed_between_notes),
		cmocka_unit_test(the_defaults_are_the_documented_ones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
