/* Copies a task's registers and the used part of its stack, for the recorder to unwind. */
#pragma once
#include "target/python.bpf.h"

/*
 * One slot for each CPU, used only with interrupts off, and a last one for the iterator. A
 * per-CPU map's values cannot be this large.
 */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct stack_scratch));
} scratch SEC(".maps");

struct stack_copy {
	struct task_struct *task;
	struct stack_scratch *slot;
	__u64 at, end;
	bool top_is_known;
};

static __always_inline __u64 copied_bytes(const struct stack_record *record)
{
	return record->segments[0].size + record->segments[1].size;
}

/* A read that meets an absent page fails whole, so the slow way goes page by page. */
static long copy_page(__u32 index, struct stack_copy *copy)
{
	struct stack_record *record = &copy->slot->record;
	__u64 offset = copied_bytes(record), size = PAGE_BYTES - copy->at % PAGE_BYTES;

	if (size > copy->end - copy->at)
		size = copy->end - copy->at;
	OPAQUE(size);
	OPAQUE(offset);
	if (!size || size > PAGE_BYTES || offset > STACK_COPY_BYTES + SIDE_STACK_COPY_BYTES)
		return 1;
	/* The first two pages may be absent in a stack that has just grown. */
	if (read_memory(copy->slot->data + offset, size, copy->at, copy->task) &&
	    !copy->top_is_known && index > 1)
		return 1;
	if (record->segments[1].address)
		record->segments[1].size += size;
	else
		record->segments[0].size += size;
	copy->at += size;
	return 0;
}

static __always_inline void copy_segment(struct stack_scratch *slot, struct task_struct *task,
					 int segment, __u64 sp, __u64 top, __u64 cap)
{
	struct stack_copy copy = { task, slot, sp - RED_ZONE_BYTES, .top_is_known = top };
	__u64 offset = copied_bytes(&slot->record);
	__u64 size = top ? top - copy.at : SIDE_STACK_COPY_BYTES;

	if (size > cap)
		size = cap;
	slot->record.segments[segment].address = copy.at;
	OPAQUE(size);
	OPAQUE(offset);
	if (size > cap || offset > SIDE_STACK_COPY_BYTES)
		return;
	if (top && !read_memory(slot->data + offset, size, copy.at, task)) {
		slot->record.segments[segment].size = size;
		return;
	}
	copy.end = copy.at + size;
	bpf_loop(cap / PAGE_BYTES + 1, copy_page, &copy, 0);
}

static __always_inline bool is_top_for(__u64 top, __u64 sp)
{
	return top - sp + RED_ZONE_BYTES < (64 << 20);
}

/* Where the frames above `sp` end, or 0 if that is unknown. */
static __always_inline __u64 stack_top(struct task_struct *task, __u64 entry_sp, __u64 sp)
{
	/* A thread's first function pops its arguments, so frames can lie just above the entry. */
	__u64 past_entry = entry_sp + 64, page_end = (entry_sp + PAGE_BYTES - 1) & -PAGE_BYTES;

	if (is_top_for(entry_sp, sp))
		return past_entry < page_end ? past_entry : page_end;
	/* C libraries keep a thread's control block right above its stack. */
	return is_top_for(task->thread.fsbase, sp) ? task->thread.fsbase : 0;
}

struct signal_search {
	struct stack_scratch *slot;
	__u64 base, size, interrupted_sp;
};

/* The kernel's signal frame is near the top, and describes the signal stack itself. */
static long find_signal_frame(__u32 index, struct signal_search *search)
{
	enum {
		SIZE_WORD = 2,
		SP_WORD = 18
	};
	__u64 offset =
		(search->slot->record.segments[0].size & ~7ULL) - (SP_WORD + 1ULL + index) * 8;

	OPAQUE(offset);
	if (offset > SIDE_STACK_COPY_BYTES)
		return 1;

	const __u64 *words = (const __u64 *)(search->slot->data + offset);

	if (words[0] != search->base || words[SIZE_WORD] != search->size)
		return 0;
	search->interrupted_sp = words[SP_WORD];
	return 1;
}

static __always_inline void copy_user_stack(struct stack_scratch *slot, struct task_struct *task,
					    struct task_state *state)
{
	struct stack_record *record = &slot->record;

	/* In exec and exit the saved registers belong to a program that is no longer mapped. */
	if (!state->mm || state->mm != (__u64)task->mm || task->flags & (PF_KTHREAD | PF_EXITING) ||
	    bpf_probe_read_kernel(&record->registers, sizeof(record->registers),
				  user_registers_of(task)) ||
	    !record->registers.ip)
		return;
	record->has_user_stack = true;
	record->entry_sp = state->entry_sp;

	struct signal_search search = { slot, task->sas_ss_sp, task->sas_ss_size };
	__u64 sp = record->registers.sp;

	if (sp - search.base >= search.size) {
		copy_segment(slot, task, 0, sp, stack_top(task, state->entry_sp, sp),
			     STACK_COPY_BYTES);
		return;
	}
	copy_segment(slot, task, 0, sp, search.base + search.size, SIDE_STACK_COPY_BYTES);
	bpf_loop(2048, find_signal_frame, &search, 0);
	sp = search.interrupted_sp;
	if (sp)
		copy_segment(slot, task, 1, sp, stack_top(task, state->entry_sp, sp),
			     STACK_COPY_BYTES);
}

/* Stacks may fill three quarters of a ring: the rest is kept for the scheduler's events. */
static __always_inline struct stack_scratch *stack_begin(struct record_header header,
							 __u32 slot_index)
{
	void *ring = ring_of(header.cpu);
	struct stack_scratch *slot = map_item(&scratch, slot_index);

	if (!ring || !slot ||
	    bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) > config.ring_bytes / 4 * 3ULL) {
		count_loss(LOSS_STACKS);
		return NULL;
	}
	__builtin_memset(&slot->record, 0, __builtin_offsetof(struct stack_record, registers));
	slot->record.header = header;
	return slot;
}

static __always_inline void set_kernel_frames(struct stack_record *record, long size)
{
	record->kernel_frames = size > 0 ? (__u64)size / sizeof(__u64) : 0;
}

static __always_inline bool stack_end(struct stack_scratch *slot)
{
	void *ring = ring_of(slot->record.header.cpu);
	__u64 size = sizeof(slot->record) + copied_bytes(&slot->record) + slot->record.python_bytes;

	OPAQUE(size);
	if (ring && size <= sizeof(*slot)) {
		bool filling = bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) > config.ring_bytes / 4;

		if (!bpf_ringbuf_output(ring, slot, size,
					filling ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
			return true;
	}
	count_loss(LOSS_STACKS);
	return false;
}

#ifndef STACKS_OF_OTHER_TASKS
VERIFIED_ONCE int add_python_frames(__u32 cpu)
{
	struct task_struct *current = bpf_get_current_task_btf();
	struct task_state *state = bpf_task_storage_get(&tasks, current, NULL, 0);
	struct stack_scratch *slot = map_item(&scratch, cpu);

	if (slot && state)
		copy_python_frames(slot, current, state, copied_bytes(&slot->record));
	return 0;
}

VERIFIED_ONCE int send_with_user_stack(__u32 cpu)
{
	struct task_struct *current = bpf_get_current_task_btf();
	struct task_state *state = bpf_task_storage_get(&tasks, current, NULL, 0);
	struct stack_scratch *slot = map_item(&scratch, cpu);

	if (!slot)
		return false;
	if (state)
		copy_user_stack(slot, current, state);
	if (state && slot->record.has_user_stack && python_of(state))
		add_python_frames(cpu);
	return stack_end(slot);
}

/* Sends the running task's stacks. Interrupts must be off. */
static __noinline bool send_current_stack(void *context, struct task_state *state,
					  enum target_record_type type, __u32 woken, __u64 now_ns)
{
	struct record_header header = header_of(SOURCE_TARGET, type, state->id, now_ns);
	struct stack_scratch *slot = stack_begin(header, header.cpu);

	if (!slot)
		return false;
	slot->record.left_ns = state->left_ns;
	slot->record.woken = woken;
	set_kernel_frames(&slot->record, bpf_get_stack(context, slot->record.kernel,
						       sizeof(slot->record.kernel), 0));
	return send_with_user_stack(header.cpu);
}
#endif

/* Each budget allows a steady rate, and a burst of 200 after a rest. */
static __always_inline bool spend_budget(struct task_state *state, enum stack_budget budget,
					 __u64 now_ns)
{
	__u64 spent_until_ns = state->budget_ns[budget];

	if (spent_until_ns > now_ns + 200ULL * config.stack_interval_ns)
		return false;
	state->budget_ns[budget] =
		(spent_until_ns > now_ns ? spent_until_ns : now_ns) + config.stack_interval_ns;
	return true;
}
