/* The hardware profile and its budgets, for programs that size their own buffers. */
#include "machine/budget.h"
#include "wallpath.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

_Static_assert((int)WALLPATH_STAGING_BUFFERED == STAGING_BUFFERED, "they must agree");

#define COPY_TEXT(to, from) snprintf(to, sizeof(to), "%s", from)

static int32_t yes_or_no(enum answer answer)
{
	return answer == ANSWER_UNKNOWN ? -1 : answer == ANSWER_YES;
}

int wallpath_get_hardware(struct wallpath_hardware *out)
{
	struct hardware hardware;
	struct budgets budgets;
	int error = errno;

	if (!out || out->size < sizeof(out->size))
		return -EINVAL;
	hardware_discover("", &hardware);
	budgets_derive(&hardware, &budgets);

	struct wallpath_hardware all = {
		.size = out->size,
		.logical_cores = hardware.logical_cores,
		.ram_bytes = hardware.ram_bytes,
		.vram_bytes = hardware.gpu.vram_bytes,
		.host_visible_vram_bytes = hardware.gpu.host_visible_vram_bytes,
		.has_gpu = yes_or_no(hardware.has_gpu),
		.gpu_is_integrated = yes_or_no(hardware.gpu.is_integrated),
		.has_resizable_bar = yes_or_no(hardware.gpu.has_resizable_bar),
		.staging = budgets.staging,
		.host_budget_bytes = budgets.host_bytes,
		.staging_budget_bytes = budgets.staging_bytes,
		.device_budget_bytes = budgets.device_bytes,
		.host_visible_budget_bytes = budgets.host_visible_bytes,
		.worker_threads = budgets.worker_threads,
	};

	COPY_TEXT(all.cpu_model, hardware.cpu_model);
	COPY_TEXT(all.kernel_release, hardware.kernel_release);
	COPY_TEXT(all.gpu_vendor, hardware.gpu.vendor);
	COPY_TEXT(all.gpu_model, hardware.gpu.model);
	memset(out, 0, all.size);
	memcpy(out, &all, all.size < sizeof(all) ? all.size : sizeof(all));
	errno = error;
	return 0;
}
