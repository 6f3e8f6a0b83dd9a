/*
 * Tracks which interrupt each CPU is serving. A timer or a device wakes a thread on top of
 * whichever task is running, so that task is not the waker.
 */
#pragma once
#include "target/member.bpf.h"

struct device {
	struct device *parent;
} RELOCATED;

struct net_device {
	struct device dev;
} RELOCATED;

struct sk_buff {
	struct net_device *dev;
} RELOCATED;

struct cpu_state {
	__u64 interrupts; /* a stack of wake sources, four bits each, innermost lowest */
	__u32 queued;	  /* threads of the target that wait for this CPU */
	bool current_has_sent;
	bool packet_is_local;
} __attribute__((aligned(128)));

/* Not a per-CPU map, because wakers on other CPUs change `queued`. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct cpu_state));
} cpus SEC(".maps");

static __always_inline struct cpu_state *this_cpu(void)
{
	return map_item(&cpus, bpf_get_smp_processor_id());
}

static __always_inline enum wake_source wake_source_on(const struct cpu_state *cpu)
{
	enum wake_source source = cpu->interrupts & 0xf;

	/* A loopback or veth packet is delivered at once, on behalf of the task that sent it. */
	if (cpu->interrupts == WAKE_NETWORK && cpu->packet_is_local && cpu->current_has_sent)
		return WAKE_TASK;
	return source ? source : WAKE_TASK;
}

/* No switch happens inside an interrupt, so each one also mends a missed exit. */
static __always_inline void note_switch(struct cpu_state *cpu)
{
	cpu->interrupts = 0;
	cpu->current_has_sent = false;
}

static __always_inline int enter(enum wake_source source)
{
	struct cpu_state *cpu = this_cpu();

	if (cpu)
		cpu->interrupts = cpu->interrupts << 4 | source;
	return 0;
}

static __always_inline int leave(void)
{
	struct cpu_state *cpu = this_cpu();

	if (cpu)
		cpu->interrupts >>= 4;
	return 0;
}

/* Programs are attached in this order. An exit comes first, so that no entry goes unmatched. */
#define INTERRUPT(tracepoint, source)               \
	SEC("tp_btf/" #tracepoint "_exit")          \
	int on_##tracepoint##_exit(__u64 *context)  \
	{                                           \
		return leave();                     \
	}                                           \
	SEC("tp_btf/" #tracepoint "_entry")         \
	int on_##tracepoint##_entry(__u64 *context) \
	{                                           \
		return enter(source);               \
	}

static __always_inline enum wake_source softirq_source(__u32 vector)
{
	enum {
		TIMER = 1,
		NET_TX = 2,
		NET_RX = 3,
		BLOCK = 4,
		IRQ_POLL = 5,
		HRTIMER = 8,
		RCU = 9
	};
	struct cpu_state *cpu = this_cpu();

	if (cpu)
		cpu->packet_is_local = false;
	if (vector == TIMER || vector == HRTIMER)
		return WAKE_TIMER;
	if (vector == NET_TX || vector == NET_RX)
		return WAKE_NETWORK;
	if (vector == BLOCK || vector == IRQ_POLL)
		return WAKE_BLOCK;
	return vector == RCU ? WAKE_RCU : WAKE_DEVICE;
}

INTERRUPT(hrtimer_expire, WAKE_TIMER)
INTERRUPT(irq_handler, WAKE_DEVICE)
INTERRUPT(softirq, softirq_source(ARGUMENT(__u32, 0)))
/* Calls between CPUs complete I/O too, and pass none of the tracepoints above. */
INTERRUPT(call_function_single, WAKE_DEVICE)
INTERRUPT(irq_work, WAKE_DEVICE)

/* Loopback and veth queue their packets here, in the sender's context. */
SEC("tp_btf/netif_rx")
int on_packet_queued(__u64 *context)
{
	struct cpu_state *cpu = this_cpu();

	if (cpu)
		cpu->current_has_sent = wake_source_on(cpu) == WAKE_TASK;
	return 0;
}

SEC("tp_btf/netif_receive_skb")
int on_packet_received(__u64 *context)
{
	struct cpu_state *cpu = this_cpu();

	if (cpu)
		cpu->packet_is_local = !ARGUMENT(struct sk_buff *, 0)->dev->dev.parent;
	return 0;
}
