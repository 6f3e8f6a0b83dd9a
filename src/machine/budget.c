#include "machine/budget.h"

#include <sys/param.h>

#define STAGING_BYTES_MAX (256ULL << 20)

const char *staging_name(enum staging staging)
{
	static const char *const names[] = { "", "none", "unified", "direct", "buffered" };

	return names[staging];
}

static uint64_t least_known(uint64_t a, uint64_t b)
{
	return a && b ? MIN(a, b) : MAX(a, b);
}

static enum staging choose_staging(const struct hardware *hardware)
{
	if (hardware->has_gpu != ANSWER_YES)
		return hardware->has_gpu == ANSWER_NO ? STAGING_NONE : STAGING_UNKNOWN;
	if (hardware->gpu.is_integrated == ANSWER_YES)
		return STAGING_UNIFIED;
	/* A staging buffer works on any GPU, so it is also the answer when in doubt. */
	return hardware->gpu.has_resizable_bar == ANSWER_YES ? STAGING_DIRECT : STAGING_BUFFERED;
}

static void derive_gpu_budgets(const struct hardware_gpu *gpu, struct budgets *out)
{
	uint64_t buffer_bytes = MIN(out->memory_bytes / 32, STAGING_BYTES_MAX);
	/* A resized BAR is less than twice the memory behind it. */
	uint64_t visible_bytes =
		gpu->host_visible_vram_bytes ? gpu->host_visible_vram_bytes : gpu->bar_bytes / 2;

	if (out->staging == STAGING_UNIFIED) {
		out->device_bytes = out->host_visible_bytes = out->memory_bytes / 4;
		return;
	}
	out->device_bytes = gpu->vram_bytes / 4 * 3;
	out->host_visible_bytes = visible_bytes / 2;
	out->staging_bytes = out->staging == STAGING_DIRECT ? buffer_bytes / 4 : buffer_bytes;
}

void budgets_derive(const struct hardware *hardware, struct budgets *out)
{
	uint64_t memory_bytes = least_known(hardware->ram_bytes, hardware->memory_limit_bytes);

	*out = (struct budgets){
		.staging = choose_staging(hardware),
		.memory_bytes = memory_bytes,
		.host_bytes = memory_bytes / 2,
		.worker_threads = least_known(hardware->logical_cores,
					      howmany(hardware->cpu_limit_millicores, 1000)),
		.rings_bytes = memory_bytes / 8,
		.span_buffers_bytes = memory_bytes / 16,
	};
	if (hardware->has_gpu == ANSWER_YES)
		derive_gpu_budgets(&hardware->gpu, out);
}
