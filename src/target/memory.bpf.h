/* Reads a task's memory. A read that fails leaves zeros. */
#pragma once
#include "target/member.bpf.h"

/* An object that defines STACKS_OF_OTHER_TASKS copies only from programs that may sleep. */
static __always_inline long read_memory(void *to, __u32 size, __u64 from, struct task_struct *task)
{
#ifdef STACKS_OF_OTHER_TASKS
	return bpf_copy_from_user_task(to, size, (const void *)from, task, 0);
#else
	return bpf_probe_read_user(to, size, (const void *)from);
#endif
}
