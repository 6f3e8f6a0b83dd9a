/*
 * Finds the part of a wait for a CPU that a cgroup's quota imposed. There is no tracepoint for
 * throttling, so it is read from the scheduler's state: it ends when the quota's timer refills it.
 */
#pragma once
#include "collect/sched/records.h"
#include "target/object.bpf.h"

struct hrtimer {
	__s64 _softexpires;
} RELOCATED;

struct cfs_bandwidth {
	__s64 period;
	__u64 quota;
	struct hrtimer period_timer;
	int nr_throttled;
} RELOCATED;

struct task_group {
	struct cgroup_subsys_state css;
	struct task_group *parent;
	struct cfs_bandwidth cfs_bandwidth;
} RELOCATED;

struct rq {
	__u64 clock_pelt;
	unsigned long lost_idle_time;
} RELOCATED;

struct cfs_rq {
	struct rq *rq;
	struct task_group *tg;
	__u64 throttled_clock_pelt;
	int throttle_count;
} RELOCATED;

/* The field was renamed in 6.15. */
struct kernfs_node___renamed {
	struct kernfs_node *__parent; /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */
} RELOCATED;

static __always_inline bool kernel_has_quotas(void)
{
	return bpf_core_field_exists(((struct cfs_rq *)0)->throttle_count);
}

/* Newer kernels throttle each task on its way to user space, and older ones a whole queue. */
static __always_inline bool kernel_throttles_tasks(void)
{
	return bpf_core_field_exists(((struct task_struct *)0)->throttled);
}

static __always_inline bool is_throttled(struct task_struct *task)
{
	if (kernel_throttles_tasks())
		return TASK_FLAG(task, throttled);
	return kernel_has_quotas() && task->se.cfs_rq->throttle_count;
}

static long step_to_parent_cgroup(__u32 index, struct path_walk *walk)
{
	struct kernfs_node *node = walk->node;

	if (bpf_core_field_exists(node->parent))
		walk->node = BPF_CORE_READ(node, parent);
	else
		walk->node = BPF_CORE_READ((struct kernfs_node___renamed *)node, __parent);
	walk->record->reaches_root = !walk->node;
	return !walk->node || !add_component(walk->record, BPF_CORE_READ(node, name));
}

static __always_inline __u32 identify_cgroup(struct task_group *group)
{
	struct kernfs_node *node = BPF_CORE_READ(group, css.cgroup, kn);
	__u64 hash = mix((__u64)node, BPF_CORE_READ(node, id));
	__u64 *known = map_item(&known_objects, hash >> 54);
	struct path_walk walk = { known && *known != hash ? object_begin(0, hash, OBJECT_CGROUP) :
							    NULL,
				  node };

	if (walk.record) {
		struct object_record *record = walk.record;

		bpf_loop(PATH_STEPS_MAX, step_to_parent_cgroup, &walk, 0);
		record_end(record);
		*known = hash;
	}
	return hash | 1;
}

struct quota_search {
	struct task_group *at, *found;
};

/* The nearest group whose quota has ever run out, or else the outermost that has one. */
static long look_for_quota(__u32 index, struct quota_search *search)
{
	struct task_group *group = search->at;

	if (!group)
		return 1;
	search->at = BPF_CORE_READ(group, parent);
	if (BPF_CORE_READ(group, cfs_bandwidth.quota) == ~0ULL)
		return 0;
	search->found = group;
	return BPF_CORE_READ(group, cfs_bandwidth.nr_throttled) != 0;
}

/* For a thread of the queue at `address` that has waited since `queued_ns`, and runs now. */
VERIFIED_ONCE int report_throttling(__u64 address, __u32 thread, __u64 queued_ns, __u64 now_ns,
				    int was_throttled)
{
	if (!kernel_has_quotas())
		return 0;

	struct cfs_rq *queue = (struct cfs_rq *)address;
	struct quota_search search = { BPF_CORE_READ(queue, tg) };

	bpf_loop(PATH_STEPS_MAX, look_for_quota, &search, 0);

	struct task_group *group = search.found;

	if (!group)
		return 0;

	__u64 period_ns = BPF_CORE_READ(group, cfs_bandwidth.period);
	__u64 refilled_ns =
		BPF_CORE_READ(group, cfs_bandwidth.period_timer._softexpires) - period_ns;
	struct throttle_record record = { header_of(SOURCE_SCHED, RECORD_THROTTLE, thread, now_ns),
					  queued_ns, refilled_ns };

	if (!was_throttled) {
		/* The queue may have been throttled while the thread was in it. */
		__u64 clock_ns = BPF_CORE_READ(queue, rq, clock_pelt) -
				 BPF_CORE_READ(queue, rq, lost_idle_time);
		__u64 since_ns = now_ns - (clock_ns - BPF_CORE_READ(queue, throttled_clock_pelt));

		if (refilled_ns <= queued_ns || refilled_ns - since_ns > period_ns)
			return 0;
		record.from_ns = since_ns > queued_ns ? since_ns : queued_ns;
	}
	/* Quota that other CPUs hand back ends a throttle between refills. */
	if (refilled_ns <= queued_ns || refilled_ns > now_ns)
		record.to_ns = now_ns;
	record.cgroup = identify_cgroup(group);
	record_send(&record.header, sizeof(record));
	return 0;
}

static __always_inline void check_throttling(struct task_struct *task, struct task_state *state,
					     __u64 now_ns)
{
	enum {
		SHORTEST_NS = 500000
	};
	__u64 queued_ns = state->is_blocked ? state->wakeup.time_ns : state->left_ns;

	if (kernel_has_quotas() && queued_ns &&
	    (state->was_throttled ||
	     (!kernel_throttles_tasks() && now_ns - queued_ns > SHORTEST_NS)))
		report_throttling((__u64)BPF_CORE_READ(task, se.cfs_rq), state->id, queued_ns,
				  now_ns, state->was_throttled);
}
