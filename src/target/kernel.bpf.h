/* The kernel's types, with only the fields in use. libbpf relocates them against the kernel's BTF.
 */
#pragma once
#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#define RELOCATED __attribute__((preserve_access_index))

enum {
	TASK_INTERRUPTIBLE = 0x1,
	TASK_UNINTERRUPTIBLE = 0x2,
	TASK_STOPPED_OR_TRACED = 0x4 | 0x8,
	TASK_DEAD = 0x80,
	TASK_NOLOAD = 0x400,
	TASK_FROZEN = 0x8000,
	PF_EXITING = 0x4,
	PF_SIGNALED = 0x400,
	PF_KTHREAD = 0x200000,
	TS_COMPAT = 0x2,
};

struct pt_regs {
	unsigned long ax, bx, cx, dx, si, di, r10, orig_ax, ip, sp;
} RELOCATED;

struct list_head {
	struct list_head *next;
} RELOCATED;

struct ns_common {
	unsigned int inum;
} RELOCATED;

struct pid_namespace {
	struct ns_common ns;
} RELOCATED;

struct upid {
	int nr;
	struct pid_namespace *ns;
} RELOCATED;

struct pid {
	unsigned int level;
	struct upid numbers[1];
} RELOCATED;

struct mm_struct {
	unsigned long start_stack, arg_start, arg_end;
} RELOCATED;

struct kernfs_node {
	__u64 id;
	struct kernfs_node *parent;
	const char *name;
} RELOCATED;

struct cgroup_root {
	int hierarchy_id;
} RELOCATED;

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
} RELOCATED;

struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
	struct cgroup_root *root;
} RELOCATED;

struct cgrp_cset_link {
	struct cgroup *cgrp;
	struct list_head cgrp_link;
} RELOCATED;

struct css_set {
	struct list_head cgrp_links;
} RELOCATED;

struct thread_info {
	__u32 status, cpu;
} RELOCATED;

struct thread_struct {
	unsigned long fsbase;
} RELOCATED;

struct sched_entity {
	__u64 sum_exec_runtime;
	struct cfs_rq *cfs_rq;
} RELOCATED;

struct task_struct {
	struct thread_info thread_info;
	unsigned int
		__state; /* NOLINT(bugprone-reserved-identifier,cert-dcl*): the kernel's name */
	unsigned int flags;
	int on_cpu, exit_state, exit_code, pid, tgid;
	unsigned int in_iowait : 1, frozen : 1;
	bool throttled;
	int prio;
	struct files_struct *files;
	__u64 self_exec_id;
	struct sched_entity se;
	struct mm_struct *mm;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	unsigned long nvcsw, nivcsw, sas_ss_sp, sas_ss_size;
	__u64 start_time;
	char comm[16];
	struct css_set *cgroups;
	struct thread_struct thread;
} RELOCATED;

/*
 * A tracepoint's argument. BPF_PROG() would do the same, but it hides the function from the
 * formatter and the linter.
 */
#define ARGUMENT(type, index) ((type)context[index])

/*
 * The verifier walks a global function once, and a static one for each way to reach it, which is
 * what loading takes its time over. On 6.1 a global function cannot be given a task.
 */
#ifndef VERIFIED_ONCE
#define VERIFIED_ONCE __noinline
#endif

/* Hides a value from the optimiser, so that the verifier sees the bounds check that follows. */
#define OPAQUE(variable) asm volatile("" : "+r"(variable))

static __always_inline struct pt_regs *user_registers_of(struct task_struct *task)
{
	return (struct pt_regs *)bpf_task_pt_regs(task);
}

/* For a bit field, or a field whose width differs between kernels. */
#define TASK_FLAG(task, field) BPF_CORE_READ_BITFIELD(task, field)
