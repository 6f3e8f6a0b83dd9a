/* What the scheduler's BPF programs send to the recorder. */
#pragma once
#include "target/abi.h"

enum sched_record_type {
	RECORD_SWITCH,
	RECORD_MIGRATE,
	RECORD_THROTTLE,
};

/* The header's thread is the one that leaves the CPU. */
struct switch_record {
	struct record_header header;
	struct wait_call call;
	struct wakeup wakeup;
	__u32 next;
	__u32 site;
	__u64 late_ns;
	__u16 state;
	__u16 priority;
	__u32 flags;
};

struct migrate_record {
	struct record_header header;
	__u32 from_cpu;
};

struct throttle_record {
	struct record_header header;
	__u64 from_ns, to_ns;
	__u64 cgroup;
};
