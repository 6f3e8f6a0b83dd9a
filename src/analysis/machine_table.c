#include "analysis/machine_table.h"

#include "base/text.h"
#include "base/units.h"

/* The key, the title, and the kind of cell. */
#define HARDWARE_FACTS(FACT)                                       \
	FACT("cpu_model", "CPU", TEXT)                             \
	FACT("architecture", "architecture", TEXT)                 \
	FACT("logical_cores", "logical cores", COUNT)              \
	FACT("ram_bytes", "memory", BYTES)                         \
	FACT("kernel_release", "kernel", TEXT)                     \
	FACT("memory_limit_bytes", "cgroup's memory", BYTES)       \
	FACT("cpu_limit_millicores", "cgroup's millicores", COUNT) \
	FACT("has_gpu", "GPU", BOOL)                               \
	FACT("gpu_vendor", "GPU vendor", TEXT)                     \
	FACT("gpu_model", "GPU model", TEXT)                       \
	FACT("gpu_pci_id", "PCI id", TEXT)                         \
	FACT("gpu_integrated", "integrated", BOOL)                 \
	FACT("resizable_bar", "Resizable BAR", BOOL)               \
	FACT("gpu_bar_bytes", "BAR", BYTES)                        \
	FACT("vram_bytes", "VRAM", BYTES)                          \
	FACT("host_visible_vram_bytes", "host-visible VRAM", BYTES)

#define BUDGET_FACTS(FACT)                                     \
	FACT("staging_strategy", "staging strategy", TEXT)     \
	FACT("memory_bytes", "usable memory", BYTES)           \
	FACT("host_bytes", "application's data", BYTES)        \
	FACT("staging_bytes", "staging buffers", BYTES)        \
	FACT("device_bytes", "GPU memory", BYTES)              \
	FACT("host_visible_bytes", "mapped GPU memory", BYTES) \
	FACT("worker_threads", "worker threads", COUNT)        \
	FACT("rings_bytes", "wallpath's rings", BYTES)         \
	FACT("ring_bytes", "each ring, as made", BYTES)        \
	FACT("span_buffers_bytes", "span buffers", BYTES)

#define FACT_COLUMN(key, title, kind) { key, title },
#define HARDWARE_CELL(key, title, kind) property_cell(model, "hardware." key, CELL_##kind),
#define BUDGET_CELL(key, title, kind) property_cell(model, "budget." key, CELL_##kind),

static struct cell property_cell(const struct model *model, const char *key, enum cell_kind kind)
{
	const char *text = model_property(model, key);
	uint64_t value;

	if (!text || kind == CELL_TEXT)
		return text_cell(text);
	if (kind == CELL_BOOL)
		return CELL(BOOL, text_equal(text, "true"));
	if (failed(parse_number(text, 0, INT64_MAX, &value)))
		return NULL_CELL;
	return (struct cell){ kind, .number = (int64_t)value };
}

struct error *hardware_record(const struct model *model, struct table **out)
{
	static const struct column columns[] = { HARDWARE_FACTS(FACT_COLUMN) };

	TRY(TABLE_NEW(columns, out));
	return TABLE_ADD(*out, HARDWARE_FACTS(HARDWARE_CELL));
}

struct error *budgets_record(const struct model *model, struct table **out)
{
	static const struct column columns[] = { BUDGET_FACTS(FACT_COLUMN) };

	TRY(TABLE_NEW(columns, out));
	return TABLE_ADD(*out, BUDGET_FACTS(BUDGET_CELL));
}
