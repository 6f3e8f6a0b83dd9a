#include "collect/counters/counting.h"

#include "collect/counters/probe.h"
#include "collect/counters/tally.h"
#include "target/cgroup.h"
#include "target/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>

enum {
	ATTACH_TRIES = 8,
	SPARE_DESCRIPTORS = 1024
};

struct descriptor {
	int fd;
	uint32_t event;
	struct raw_count last;
};

/* What gets rows of its own: the command, one process or thread, one cgroup, or the machine. */
struct subject {
	const char *name;
	pid_t id;
	const char *cgroup_path;
	const char *note;
	ARRAY(struct descriptor) descriptors;
};

struct counting {
	const struct target_spec *spec;
	struct event_list list;
	ARRAY(struct subject) subjects;
	struct tally *tallies; /* room for one subject's */
	int *fds;	       /* and for one place's */
	uint64_t read_ns;
};

static bool follows_tasks(const struct counting *counting)
{
	return counting->spec->kind != TARGET_CGROUPS && counting->spec->kind != TARGET_ALL;
}

static struct error *add_subject(struct counting *counting, struct subject subject)
{
	TRY_ALLOC(subject.name);
	array_for_each(earlier, &counting->subjects)
		if (earlier->name == subject.name)
			return NULL;
	TRY_ALLOC(array_push(&counting->subjects, subject));
	return NULL;
}

static struct error *find_subjects(struct counting *counting)
{
	const struct target_spec *spec = counting->spec;
	struct strings *texts = &counting->list.texts;

	array_for_each(id, &spec->ids) {
		TRY(target_check_id(spec->kind, *id));
		TRY(add_subject(counting,
				(struct subject){ strings_format(texts, "%d", *id), *id }));
	}
	array_for_each(name, &spec->cgroups) {
		AUTO_FREE char *path = NULL;
		struct subject subject = { strings_add(texts, *name) };

		TRY(cgroup_find_for_counters(*name, &path));
		TRY_ALLOC(subject.cgroup_path = strings_add(texts, path));
		TRY(add_subject(counting, subject));
	}
	if (counting->subjects.count)
		return NULL;

	AUTO_FREE char *description = target_spec_describe(spec);

	TRY_ALLOC(description);
	return add_subject(counting, (struct subject){ strings_add(texts, description) });
}

static struct error *settle_events(struct counting *counting)
{
	const struct counter_event *forbidden = NULL;
	bool has_any = false;

	TRY(event_list_probe(&counting->list));
	array_for_each(event, &counting->list.events) {
		if (event->is_machine_wide && counting->spec->kind != TARGET_ALL) {
			event->status = COUNTER_NOT_SUPPORTED;
			event->note =
				"it belongs to a socket or a device, so only --all can count it";
		}
		has_any |= event->status == COUNTER_OK;
		if (event->status == COUNTER_NOT_COUNTED)
			forbidden = event;
	}
	if (forbidden && !has_any)
		return error_hint(
			error_new("cannot count %s: %s", forbidden->name, forbidden->note),
			"run it with sudo");
	return NULL;
}

struct error *counting_new(const struct target_spec *spec, const char *events,
			   struct counting **out)
{
	AUTO(counting) *counting = calloc(1, sizeof(*counting));

	TRY_ALLOC(counting);
	counting->spec = spec;
	TRY(event_list_add(&counting->list, events));
	TRY(event_list_check_names(&counting->list));
	TRY(find_subjects(counting));
	TRY(settle_events(counting));
	counting->tallies = calloc(counting->list.events.count, sizeof(*counting->tallies));
	counting->fds = calloc(counting->list.events.count, sizeof(*counting->fds));
	TRY_ALLOC(counting->tallies && counting->fds);
	*out = take_pointer(&counting);
	return NULL;
}

/* The soft limit is at the hard one already, which only a privileged process can raise. */
static bool raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return false;
	limit.rlim_cur = limit.rlim_cur * 2 + SPARE_DESCRIPTORS;
	limit.rlim_max = MAX(limit.rlim_max, limit.rlim_cur);
	return setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

static struct error *explain(const struct counting *counting, const struct subject *subject,
			     const char *what, int code)
{
	struct error *err = error_from_code(code, "cannot count %s for %s", what, subject->name);
	struct rlimit limit = { 0 };

	if (code == EMFILE) {
		getrlimit(RLIMIT_NOFILE, &limit);
		return error_hint(
			err,
			"each of %zu events takes a descriptor for each %s of %zu targets, and the limit is %llu: raise `ulimit -Hn`, or count fewer at once",
			counting->list.events.count, follows_tasks(counting) ? "thread" : "CPU",
			counting->subjects.count, (unsigned long long)limit.rlim_cur);
	}
	if (code != EACCES && code != EPERM)
		return err;
	if (follows_tasks(counting))
		return error_hint(err,
				  "only root may count another user's process: run it with sudo");
	return error_hint(
		err,
		"cgroups and --all need root, CAP_PERFMON, or a kernel.perf_event_paranoid of 0; it is %d",
		paranoia_level());
}

static struct error *open_place(struct counting *counting, struct subject *subject,
				struct place place)
{
	for (uint32_t i = 0; i < counting->list.events.count; i++) {
		const struct counter_event *event = &counting->list.events.items[i];
		int *fd = &counting->fds[i];

		*fd = -1;
		if (event->status != COUNTER_OK ||
		    (place.cpu >= 0 && !cpu_list_has(event->cpus, place.cpu)))
			continue;
		TRY_ALLOC(array_reserve(&subject->descriptors, subject->descriptors.count + 1));
		*fd = event_open(&counting->list, i, place, counting->fds);

		int code = *fd < 0 ? errno : 0;

		if (code == EMFILE && raise_descriptor_limit()) {
			*fd = event_open(&counting->list, i, place, counting->fds);
			code = *fd < 0 ? errno : 0;
		}
		/* The thread has ended, or the CPU is offline. */
		if (code == (place.cpu < 0 ? ESRCH : ENODEV))
			continue;
		if (code)
			return explain(counting, subject, event->name, code);
		subject->descriptors.items[subject->descriptors.count++] =
			(struct descriptor){ *fd, i };
	}
	return NULL;
}

static void close_subject(struct subject *subject)
{
	array_for_each(descriptor, &subject->descriptors)
		close(descriptor->fd);
	array_free(&subject->descriptors);
}

static struct error *open_cpus(struct counting *counting, struct subject *subject)
{
	const char *path = subject->cgroup_path;
	AUTO_CLOSE int cgroup = path ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
	long cpus = sysconf(_SC_NPROCESSORS_CONF);

	if (path && cgroup < 0 && errno == EMFILE && raise_descriptor_limit())
		cgroup = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (path && cgroup < 0)
		return explain(counting, subject, "events", errno == EPERM ? EMFILE : errno);
	for (int cpu = 0; cpu < cpus; cpu++)
		TRY(open_place(counting, subject,
			       (struct place){ cgroup, cpu, .is_cgroup = path }));
	return NULL;
}

/* Adds the tids that `tids` lacks. */
static struct error *list_threads(const struct counting *counting, const struct subject *subject,
				  struct map *tids)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task", subject->id);
	if (proc_number(subject->id) != subject->id)
		return error_hint(
			error_new(
				"cannot list the threads of %d: /proc belongs to another pid namespace",
				subject->id),
			"mount this namespace's /proc, or name the threads with -t");

	AUTO_CLOSEDIR DIR *folder = opendir(path);

	if (!folder)
		return errno == ENOENT && tids->count ? NULL :
							explain(counting, subject, "events", errno);
	for (struct dirent *entry; (entry = readdir(folder));)
		if (*entry->d_name != '.')
			TRY_ALLOC(map_put(tids, strtoull(entry->d_name, NULL, 10), 1));
	return NULL;
}

/*
 * A thread that is born meanwhile may or may not have inherited the counters, and nothing tells
 * which. So start again until none is, and neither miss it nor count it twice.
 */
static struct error *open_process(struct counting *counting, struct subject *subject)
{
	for (int tries = 0; tries < ATTACH_TRIES; tries++) {
		CLEANUP(map_free) struct map tids = { 0 };

		close_subject(subject);
		TRY(list_threads(counting, subject, &tids));

		size_t known = tids.count;

		map_for_each(tid, &tids)
			TRY(open_place(counting, subject, (struct place){ (pid_t)tid->key, -1 }));
		TRY(list_threads(counting, subject, &tids));
		if (tids.count == known)
			return NULL;
	}
	subject->note =
		"threads kept starting while the counters were opened, so some may be left out";
	return NULL;
}

struct error *counting_open(struct counting *counting, pid_t command_pid)
{
	enum target_kind kind = counting->spec->kind;

	array_for_each(subject, &counting->subjects) {
		if (kind == TARGET_COMMAND)
			TRY(open_place(counting, subject,
				       (struct place){ command_pid, -1, .awaits_exec = true }));
		else if (kind == TARGET_THREADS)
			TRY(open_place(counting, subject, (struct place){ subject->id, -1 }));
		else
			TRY((kind == TARGET_PROCESSES ? open_process : open_cpus)(counting,
										  subject));
	}
	return NULL;
}

static uint64_t advance(uint64_t *last, uint64_t now)
{
	uint64_t step = now > *last ? now - *last : 0;

	*last += step;
	return step;
}

/* Fills the tallies with what has happened since the last call. */
static void read_subject(struct counting *counting, struct subject *subject)
{
	memset(counting->tallies, 0, counting->list.events.count * sizeof(*counting->tallies));
	array_for_each(descriptor, &subject->descriptors) {
		struct tally *tally = &counting->tallies[descriptor->event];
		struct raw_count now, *last = &descriptor->last;

		/* A pinned event that lost its counter reads as the end of a file. */
		if (read(descriptor->fd, &now, sizeof(now)) != sizeof(now))
			tally->is_unreadable = true;
		else
			tally_add(tally,
				  (struct raw_count){ advance(&last->count, now.count),
						      advance(&last->enabled_ns, now.enabled_ns),
						      advance(&last->running_ns, now.running_ns) });
	}
}

void counting_start(struct counting *counting, uint64_t now_ns)
{
	counting->read_ns = now_ns;
	array_for_each(subject, &counting->subjects)
		read_subject(counting, subject);
}

struct error *counting_read(struct counting *counting, uint64_t now_ns, struct event_sink *sink,
			    uint64_t time_ns)
{
	array_for_each(subject, &counting->subjects) {
		read_subject(counting, subject);
		for (size_t i = 0; i < counting->list.events.count; i++) {
			const struct counter_event *event = &counting->list.events.items[i];
			struct estimate estimate = tally_estimate(
				&counting->list, counting->tallies, i, follows_tasks(counting));
			const char *note = event->note ? event->note : subject->note;

			if (event->status == COUNTER_OK && estimate.status != COUNTER_OK)
				note = "it never got a hardware counter: count fewer events, or smaller groups";
			TRY(EMIT(sink, perf_count, time_ns, .target = wire_text_of(subject->name),
				 .event = wire_text_of(event->name), .status = estimate.status,
				 .count = estimate.count, .scale = wire_text_of(event->scale),
				 .unit = wire_text_of(event->unit),
				 .covered_ns = estimate.covered_ns, .wanted_ns = estimate.wanted_ns,
				 .start_ns = counting->read_ns,
				 .duration_ns = now_ns - counting->read_ns,
				 .note = wire_text_of(note)));
		}
	}
	counting->read_ns = now_ns;
	return NULL;
}

void counting_free(struct counting *counting)
{
	array_for_each(subject, &counting->subjects)
		close_subject(subject);
	array_free(&counting->subjects);
	event_list_free(&counting->list);
	free(counting->tallies);
	free(counting->fds);
	free(counting);
}
