/* What the syscall hooks and the recorder share. */
#pragma once
#include "target/abi.h"

enum {
	/* Calls with higher numbers cannot be chosen by name. */
	SYSCALL_NUMBERS = 1024,
	/* For stack copies: one for the entry hook and one for the exit hook. */
	CALL_SLOTS_PER_CPU = 2,
};

enum call_rule {
	RULE_SKIP,
	RULE_RECORD,
	/* A successful exec leaves nothing of its caller's stack. */
	RULE_RECORD_WITH_ENTRY_STACK,
};

struct call_config {
	__u64 min_ns, max_ns;
	__u8 rules[2][SYSCALL_NUMBERS]; /* enum call_rule; x86-64's table, then i386's */
	__u8 rule_for_others;
};

struct call_record {
	struct record_header header;
	__u64 ns;
	__s64 result;
	__s32 number;
	__u32 flags; /* enum call_flag */
};
