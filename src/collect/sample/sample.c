/* On-CPU samples. */
#include "base/file.h"
#include "base/units.h"
#include "collect/collector.h"
#include "target/perf_event.h"

#include "sample.bpf.skel.h"

#include <sys/ioctl.h>

struct sampler {
	struct sample_bpf *bpf;
	struct perf_events clocks;
};

static struct error *sample_probe(const struct collect_options *options)
{
	char text[32];

	if (read_small_file(text, sizeof(text), "/proc/sys/kernel/perf_event_max_sample_rate") >
		    0 &&
	    options->sample_hz > strtoul(text, NULL, 10))
		return error_hint(error_new("the kernel allows at most %lu samples a second",
					    strtoul(text, NULL, 10)),
				  "lower --frequency, or raise kernel.perf_event_max_sample_rate");
	return NULL;
}

/* A clock for each task would be reprogrammed at every switch, which costs more than all the rest.
 */
static struct error *open_clocks(struct sampler *sampler, uint32_t hz)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attributes),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = NS_PER_S / hz,
		.disabled = true,
	};
	int program = bpf_program__fd(sampler->bpf->progs.on_tick);

	TRY(perf_events_open(&sampler->clocks, &attributes, "sample the CPUs"));
	array_for_each(fd, &sampler->clocks.fds)
		if (ioctl(*fd, PERF_EVENT_IOC_SET_BPF, program) ||
		    ioctl(*fd, PERF_EVENT_IOC_ENABLE, 0))
			return error_from_errno("cannot start to sample the CPUs");
	return NULL;
}

static struct error *sample_open(struct target *target, const struct collect_options *options,
				 void **state)
{
	if (!options->sample_hz)
		return NULL;

	struct sampler *sampler = *state = calloc(1, sizeof(*sampler));

	TRY_ALLOC(sampler);
	sampler->bpf = sample_bpf__open_opts(&target->loader.open_options);
	if (!sampler->bpf)
		return error_from_errno("cannot open the sampler's BPF program");
	TRY(loader_load(&target->loader, sampler->bpf->obj, &sampler->bpf->rodata->config));
	return open_clocks(sampler, options->sample_hz);
}

static void sample_close(void *state)
{
	struct sampler *sampler = state;

	perf_events_close(&sampler->clocks);
	sample_bpf__destroy(sampler->bpf);
	free(sampler);
}

const struct collector sample_collector = {
	.name = "samples",
	.is_optional = true,
	.probe = sample_probe,
	.open = sample_open,
	.close = sample_close,
};
