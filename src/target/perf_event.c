#include "target/perf_event.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/syscall.h>

static struct error *explain(struct error *err)
{
	if (err->code == EACCES || err->code == EPERM)
		return error_hint(
			err,
			"run as root or with CAP_PERFMON; in a container, allow perf_event_open");
	return err;
}

struct error *perf_events_open(struct perf_events *events, const struct perf_event_attr *attributes,
			       const char *purpose)
{
	int cpus = libbpf_num_possible_cpus();

	for (int cpu = 0; cpu < cpus; cpu++) {
		AUTO_CLOSE int fd = (int)syscall(SYS_perf_event_open, attributes, -1, cpu, -1,
						 PERF_FLAG_FD_CLOEXEC);

		if (fd < 0 && errno == ENODEV)
			continue;
		if (fd < 0)
			return explain(error_from_errno("cannot open a perf event to %s", purpose));
		TRY_ALLOC(array_push(&events->fds, fd));
		take_fd(&fd);
	}
	return NULL;
}

void perf_events_close(struct perf_events *events)
{
	array_for_each(fd, &events->fds)
		close(*fd);
	array_free(&events->fds);
}
