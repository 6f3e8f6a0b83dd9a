/* Finds GPUs on the PCI bus. Nothing here asks the device itself, which would wake a sleeping one.
 */
#include "machine/read.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	CLASS_DISPLAY = 0x03,
	CLASS_ACCELERATOR = 0x12,
	RESOURCE_MEMORY = 0x200,
	RESOURCE_PREFETCHABLE = 0x2000,
	BARS = 6,
	/* What a card gets when the firmware does not resize its BAR. */
	SMALL_BAR_BYTES = 256 << 20,
};

struct device {
	const char *root, *address;
	char folder[PATH_MAX];
	unsigned int vendor, id;
};

static bool has_file(const char *folder, const char *file)
{
	char path[PATH_MAX];

	return snprintf(path, sizeof(path), "%s/%s", folder, file) < (int)sizeof(path) &&
	       access(path, F_OK) == 0;
}

static bool has_sensor(const struct device *device, const char *sensor)
{
	char folder[PATH_MAX + 8], file[NAME_MAX + 32];
	bool found = false;

	snprintf(folder, sizeof(folder), "%s/hwmon", device->folder);

	DIR *monitors = opendir(folder);

	if (!monitors)
		return false;
	for (const struct dirent *entry; !found && (entry = readdir(monitors));) {
		snprintf(file, sizeof(file), "%s/%s", entry->d_name, sensor);
		found = has_file(folder, file);
	}
	closedir(monitors);
	return found;
}

static void describe_nvidia(const struct device *device, struct hardware_gpu *gpu)
{
	char file[NAME_MAX + 64];

	snprintf(file, sizeof(file), "/proc/driver/nvidia/gpus/%s/information", device->address);
	machine_read_text(device->root, file, "Model", gpu->model, sizeof(gpu->model));
	if (strcmp(gpu->model, "Unknown") == 0)
		gpu->model[0] = '\0';
	gpu->is_integrated = ANSWER_NO;
}

static void describe_amd(const struct device *device, struct hardware_gpu *gpu)
{
	machine_read_text(device->folder, "/product_name", NULL, gpu->model, sizeof(gpu->model));
	gpu->vram_bytes = machine_read_number(device->folder, "/mem_info_vram_total");
	gpu->host_visible_vram_bytes =
		machine_read_number(device->folder, "/mem_info_vis_vram_total");
	/* amdgpu shows the northbridge's voltage only on APUs, and the load on VRAM only on cards.
	 */
	if (has_sensor(device, "in1_input"))
		gpu->is_integrated = ANSWER_YES;
	else if (has_file(device->folder, "mem_busy_percent"))
		gpu->is_integrated = ANSWER_NO;
}

static void describe_intel(const struct device *device, struct hardware_gpu *gpu)
{
	/* A card sits behind a bridge, unless a virtual machine has moved it to the first bus. */
	if (strncmp(device->address, "0000:00:02.", strlen("0000:00:02.")) == 0)
		gpu->is_integrated = ANSWER_YES;
	else if (strncmp(device->address, "0000:00:", strlen("0000:00:")) != 0)
		gpu->is_integrated = ANSWER_NO;
}

static const struct vendor {
	unsigned int id;
	bool makes_accelerators; /* that are GPUs with no display */
	const char *name;
	void (*describe)(const struct device *device, struct hardware_gpu *gpu);
} vendors[] = {
	{ 0x10de, false, "NVIDIA", describe_nvidia },
	{ 0x1002, true, "AMD", describe_amd },
	{ 0x8086, false, "Intel", describe_intel },
	{ 0 },
};

/* Each line of `resource` is a BAR's first address, its last, and its flags. */
static uint64_t largest_bar_bytes(const struct device *device)
{
	FILE *in = machine_open(device->folder, "/resource");
	uint64_t largest = 0;
	char line[128], *rest;

	if (!in)
		return 0;
	for (int bar = 0; bar < BARS && fgets(line, sizeof(line), in); bar++) {
		uint64_t first = strtoull(line, &rest, 16), last = strtoull(rest, &rest, 16),
			 flags = strtoull(rest, NULL, 16);

		if (flags & RESOURCE_MEMORY && flags & RESOURCE_PREFETCHABLE && last > first &&
		    last - first >= largest)
			largest = last - first + 1;
	}
	fclose(in);
	return largest;
}

static void measure_window(const struct device *device, struct hardware_gpu *gpu)
{
	if (gpu->is_integrated == ANSWER_YES)
		return;
	gpu->bar_bytes = largest_bar_bytes(device);
	if (!gpu->bar_bytes || gpu->is_integrated == ANSWER_UNKNOWN)
		return;
	gpu->has_resizable_bar = gpu->bar_bytes > SMALL_BAR_BYTES ? ANSWER_YES : ANSWER_NO;
	/* A resized BAR is rounded up to a power of two, so it does not tell how much is behind it.
	 */
	if (!gpu->host_visible_vram_bytes && gpu->has_resizable_bar == ANSWER_NO)
		gpu->host_visible_vram_bytes = gpu->bar_bytes;
}

/* The list has "VVVV  name" for a vendor, and under it a tab and "DDDD  name" for each device. */
static void name_from_list(const char *root, const char *list, struct hardware_gpu *gpu)
{
	enum {
		DIGITS = 4
	};
	FILE *in = machine_open(root, list);
	bool is_vendor = false;
	char line[512];

	if (!in)
		return;
	while (!gpu->model[0] && fgets(line, sizeof(line), in)) {
		if (line[0] != '\t' && line[0] != '#') {
			is_vendor = strncmp(line, gpu->pci_id, DIGITS) == 0;
		} else if (is_vendor && line[0] == '\t' &&
			   strncmp(line + 1, gpu->pci_id + DIGITS + 1, DIGITS) == 0) {
			const char *name = line + 1 + DIGITS + strspn(line + 1 + DIGITS, " ");

			snprintf(gpu->model, sizeof(gpu->model), "%.*s", (int)strcspn(name, "\r\n"),
				 name);
		}
	}
	fclose(in);
}

/* False for any other device, such as a server's management display or an emulated one. */
static bool describe(struct device *device, struct hardware_gpu *gpu)
{
	uint64_t class = machine_read_number(device->folder, "/class") >> 16;
	const struct vendor *vendor = vendors;

	if (class != CLASS_DISPLAY && class != CLASS_ACCELERATOR)
		return false;
	device->vendor = (uint16_t)machine_read_number(device->folder, "/vendor");
	device->id = (uint16_t)machine_read_number(device->folder, "/device");
	while (vendor->id && vendor->id != device->vendor)
		vendor++;
	if (!vendor->id || (class == CLASS_ACCELERATOR && !vendor->makes_accelerators))
		return false;
	snprintf(gpu->vendor, sizeof(gpu->vendor), "%s", vendor->name);
	snprintf(gpu->pci_id, sizeof(gpu->pci_id), "%04x:%04x", device->vendor, device->id);
	vendor->describe(device, gpu);
	measure_window(device, gpu);
	return true;
}

static bool outranks(const struct hardware_gpu *a, const struct hardware_gpu *b)
{
	static const int ranks[] = { [ANSWER_YES] = 0, [ANSWER_UNKNOWN] = 1, [ANSWER_NO] = 2 };
	uint64_t a_bytes = a->vram_bytes ? a->vram_bytes : a->bar_bytes,
		 b_bytes = b->vram_bytes ? b->vram_bytes : b->bar_bytes;

	if (a->is_integrated != b->is_integrated)
		return ranks[a->is_integrated] > ranks[b->is_integrated];
	return a_bytes != b_bytes ? a_bytes > b_bytes : strcmp(a->pci_id, b->pci_id) < 0;
}

void machine_find_gpu(const char *root, struct hardware *out)
{
	char folder[PATH_MAX];

	snprintf(folder, sizeof(folder), "%s/sys/bus/pci/devices", root);

	DIR *devices = opendir(folder);

	if (!devices)
		return;
	out->has_gpu = ANSWER_NO;
	for (const struct dirent *entry; (entry = readdir(devices));) {
		struct device device = { root, entry->d_name };
		struct hardware_gpu gpu = { 0 };

		snprintf(device.folder, sizeof(device.folder), "%s/%s", folder, entry->d_name);
		if (describe(&device, &gpu) &&
		    (out->has_gpu == ANSWER_NO || outranks(&gpu, &out->gpu))) {
			out->gpu = gpu;
			out->has_gpu = ANSWER_YES;
		}
	}
	closedir(devices);
	if (out->has_gpu == ANSWER_NO)
		return;
	name_from_list(root, "/usr/share/misc/pci.ids", &out->gpu);
	name_from_list(root, "/usr/share/hwdata/pci.ids", &out->gpu);
}
