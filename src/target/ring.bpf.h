/* The rings that every BPF program writes its records to, and the counts of what does not fit. */
#pragma once
#include "target/abi.h"
#include "target/kernel.bpf.h"

const volatile struct target_config config;

/* target_load() gives every object the same maps, by name. */
struct ring_template {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, PAGE_BYTES);
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, 1);
	__type(key, __u32);
	__array(values, struct ring_template);
} rings SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct loss_counts);
} losses SEC(".maps");

static __always_inline void *map_item(void *map, __u32 index)
{
	return bpf_map_lookup_elem(map, &index);
}

static __always_inline void count_loss(enum loss_kind what)
{
	struct loss_counts *lost = map_item(&losses, 0);

	if (lost)
		__sync_fetch_and_add(&lost->counts[what], 1);
}

static __always_inline void *ring_of(__u32 cpu)
{
	return map_item(&rings, cpu / config.cpus_per_ring);
}

/* Read the clock before reserving: the recorder's merge relies on no record being from the future.
 */
static __always_inline struct record_header header_of(__u8 source, __u8 type, __u32 thread,
						      __u64 now_ns)
{
	return (struct record_header){
		.time_ns = now_ns,
		.source = source,
		.type = type,
		.cpu = bpf_get_smp_processor_id(),
		.thread = thread,
	};
}

/* NULL, with the loss counted, if the ring is full. Only the header is filled in. */
static __always_inline void *record_begin(struct record_header header, __u64 size)
{
	void *ring = ring_of(header.cpu);
	struct record_header *record = ring ? bpf_ringbuf_reserve(ring, size, 0) : NULL;

	if (record)
		*record = header;
	else
		count_loss(LOSS_EVENTS);
	return record;
}

#define CLEAR_AFTER_HEADER(record) \
	__builtin_memset(&(record)->header + 1, 0, sizeof(*(record)) - sizeof((record)->header))

static __always_inline void record_end(void *record)
{
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
}

/* For a record that was built elsewhere. False, with the loss counted, if the ring is full. */
static __always_inline bool record_send(struct record_header *record, __u64 size)
{
	void *ring = ring_of(record->cpu);

	if (ring && !bpf_ringbuf_output(ring, record, size, BPF_RB_NO_WAKEUP))
		return true;
	count_loss(LOSS_EVENTS);
	return false;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
