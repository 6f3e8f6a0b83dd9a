#include "machine/hardware.h"

#include "machine/read.h"

#include <stdlib.h>
#include <sys/utsname.h>

/* Counts the CPUs of a list such as "0-3,8". */
static uint64_t count_cpus(const char *list)
{
	uint64_t count = 0;

	for (char *end;; list = end + 1) {
		unsigned long first = strtoul(list, &end, 10), last = first;

		if (*end == '-')
			last = strtoul(end + 1, &end, 10);
		if (end == list || last < first)
			return 0;
		count += last - first + 1;
		if (*end != ',')
			return *end ? 0 : count;
	}
}

void hardware_discover_memory(const char *root, struct hardware *out)
{
	char text[64];

	*out = (struct hardware){ 0 };
	if (machine_read_text(root, "/proc/meminfo", "MemTotal", text, sizeof(text)))
		out->ram_bytes = strtoull(text, NULL, 10) * 1024;
	machine_find_limits(root, out);
}

void hardware_discover(const char *root, struct hardware *out)
{
	char text[4096];
	struct utsname system;

	hardware_discover_memory(root, out);
	machine_read_text(root, "/proc/cpuinfo", "model name", out->cpu_model,
			  sizeof(out->cpu_model));
	if (machine_read_text(root, "/sys/devices/system/cpu/online", NULL, text, sizeof(text)))
		out->logical_cores = count_cpus(text);
	machine_find_gpu(root, out);

	if (!*root && uname(&system) == 0) {
		snprintf(out->architecture, sizeof(out->architecture), "%s", system.machine);
		snprintf(out->kernel_release, sizeof(out->kernel_release), "%s", system.release);
		return;
	}
	machine_read_text(root, "/proc/sys/kernel/arch", NULL, out->architecture,
			  sizeof(out->architecture));
	machine_read_text(root, "/proc/sys/kernel/osrelease", NULL, out->kernel_release,
			  sizeof(out->kernel_release));
}
