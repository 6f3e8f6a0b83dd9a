/* What the uprobes of --span-function send. */
#pragma once
#include "target/abi.h"

/* Where a jump goes. Registers are words of struct pt_regs, counted from 1, or 0 for none. */
struct jump_operand {
	__s32 displacement;
	__u16 base : 5, index : 5, scale : 4, is_in_memory : 1;
} __attribute__((packed));

union function_cookie {
	struct {
		struct jump_operand jump;
		__u16 probe;
	};
	__u64 bits;
};

struct function_record {
	struct record_header header;
	/* A call has the same two at its entry and at its exit, which tells it from others. */
	__u64 sp, return_address;
	__s64 jump_bytes; /* how far an indirect jump goes */
	__u32 probe;
};
