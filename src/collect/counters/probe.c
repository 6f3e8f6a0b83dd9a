#include "collect/counters/probe.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <sys/syscall.h>

int paranoia_level(void)
{
	char text[16];

	read_small_file(text, sizeof(text), "/proc/sys/kernel/perf_event_paranoid");
	return (int)strtol(text, NULL, 10);
}

bool cpu_list_has(const char *cpus, int cpu)
{
	for (char *end; cpus; cpus = end + 1) {
		long first = strtol(cpus, &end, 10);
		long last = *end == '-' ? strtol(end + 1, &end, 10) : first;

		if (cpu >= first && cpu <= last)
			return true;
		if (*end != ',')
			return false;
	}
	return true;
}

/* A group cannot span kinds of core, so each kind gets its own. */
static int leader_of(const struct event_list *list, size_t index, const int *fds)
{
	const struct counter_event *events = list->events.items;

	for (size_t i = 0; events[index].group && i < index; i++)
		if (events[i].group == events[index].group && fds[i] >= 0 &&
		    events[i].core_kind == events[index].core_kind)
			return fds[i];
	return -1;
}

int event_open(const struct event_list *list, size_t index, struct place place, const int *fds)
{
	struct perf_event_attr attributes = list->events.items[index].attributes;
	int leader = leader_of(list, index, fds);

	attributes.size = sizeof(attributes);
	attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attributes.inherit = place.cpu < 0;
	attributes.disabled = attributes.enable_on_exec = place.awaits_exec && leader < 0;
	if (leader >= 0)
		attributes.pinned = attributes.exclusive = false;
	return (int)syscall(SYS_perf_event_open, &attributes, place.pid, place.cpu, leader,
			    PERF_FLAG_FD_CLOEXEC | (place.is_cgroup ? PERF_FLAG_PID_CGROUP : 0));
}

static bool is_software(const struct counter_event *event, uint64_t config)
{
	return event->attributes.type == PERF_TYPE_SOFTWARE && event->attributes.config == config;
}

/* Narrowed to user space, such an event would read 0 whatever happened. */
static bool happens_in_the_kernel(const struct counter_event *event)
{
	return event->attributes.type == PERF_TYPE_TRACEPOINT ||
	       is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	       is_software(event, PERF_COUNT_SW_CPU_MIGRATIONS) ||
	       is_software(event, PERF_COUNT_SW_CGROUP_SWITCHES);
}

static struct error *refuse(struct event_list *list, struct counter_event *event, int code)
{
	event->status = COUNTER_NOT_SUPPORTED;
	if (code == EMFILE || code == ENFILE || code == ENOMEM)
		return error_from_code(code, "cannot open the counter %s", event->name);
	if (code == EACCES || code == EPERM) {
		event->status = COUNTER_NOT_COUNTED;
		event->note = strings_format(
			&list->texts,
			"not permitted: kernel.perf_event_paranoid is %d, and root or CAP_PERFMON is needed%s",
			paranoia_level(),
			code == EPERM ? ", or a sandbox forbids perf_event_open" : "");
	} else if (code == ENOSYS) {
		event->note = "this kernel or sandbox has no perf_event_open";
	} else if (code == ENOENT || code == EOPNOTSUPP || code == ENODEV || code == ENXIO) {
		event->note = "this machine has no such counter; a virtual machine often has none";
	} else {
		event->note = strings_format(
			&list->texts, "the kernel refuses it%s: %s",
			event->group ? ", or it does not fit in its group" : "", strerror(code));
	}
	TRY_ALLOC(event->note);
	return NULL;
}

static struct error *probe_event(struct event_list *list, size_t index, int *fds)
{
	struct counter_event *event = &list->events.items[index];
	struct place place = { .cpu = -1, .awaits_exec = true };

	if (event->is_machine_wide)
		place = (struct place){ -1, (int)strtol(event->cpus, NULL, 10),
					.awaits_exec = true };
	fds[index] = event_open(list, index, place, fds);
	if (fds[index] >= 0)
		return NULL;

	int code = errno;

	if ((code != EACCES && code != EPERM) || event->has_levels || happens_in_the_kernel(event))
		return refuse(list, event, code);
	event->attributes.exclude_kernel = event->attributes.exclude_hv = true;
	fds[index] = event_open(list, index, place, fds);
	/* EINVAL is from a PMU that cannot tell user space from the kernel. */
	if (fds[index] < 0)
		return refuse(list, event, errno == EINVAL ? code : errno);
	/* The clocks run on in the kernel regardless. */
	if (is_software(event, PERF_COUNT_SW_TASK_CLOCK) ||
	    is_software(event, PERF_COUNT_SW_CPU_CLOCK))
		return NULL;

	const char *colon = strrchr(event->name, ':'), *slash = strrchr(event->name, '/');
	bool has_modifiers = slash || (colon && is_counter_modifiers(colon + 1));

	event->name = strings_format(&list->texts, "%s%su", event->name, has_modifiers ? "" : ":");
	event->note = strings_format(
		&list->texts,
		"only user space is counted and the kernel is left out, as kernel.perf_event_paranoid is %d",
		paranoia_level());
	TRY_ALLOC(event->name && event->note);
	return NULL;
}

struct error *event_list_probe(struct event_list *list)
{
	AUTO_FREE int *fds = calloc(list->events.count + 1, sizeof(*fds));
	struct error *err = NULL;

	TRY_ALLOC(fds);
	for (size_t i = 0; i < list->events.count; i++) {
		fds[i] = -1;
		if (!err && !list->events.items[i].is_unknown)
			err = probe_event(list, i, fds);
		if (!list->events.items[i].group)
			close_fd(&fds[i]);
	}
	for (size_t i = 0; i < list->events.count; i++)
		close_fd(&fds[i]);
	return err;
}

static struct error *check_counter(const char *name)
{
	CLEANUP(event_list_free) struct event_list list = { 0 };

	TRY(event_list_add(&list, name));
	TRY(event_list_probe(&list));
	array_for_each(event, &list.events)
		if (event->note)
			return error_hint(
				error_new("%s", event->note), "%s",
				event->status == COUNTER_NOT_SUPPORTED ?
					"`wallpath stat --list` shows what can be counted" :
					"run as root, or lower kernel.perf_event_paranoid to 1");
	return NULL;
}

struct error *check_software_counters(void)
{
	return check_counter("page-faults");
}

struct error *check_hardware_counters(void)
{
	return check_counter("instructions");
}
