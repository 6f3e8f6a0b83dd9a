/* What the uprobes of --span-function send. */
#pragma once
#include "target/abi.h"

enum function_record_type {
	RECORD_FUNCTION_ENTRY,
	RECORD_FUNCTION_RETURN,
};

struct function_record {
	struct record_header header;
	__u64 sp; /* at the entry: it tells a call from others of the same thread */
	__u32 function;
};
