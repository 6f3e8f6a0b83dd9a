#include "machine/facts.h"

#include "machine/budget.h"

#include <inttypes.h>
#include <stdio.h>

struct list {
	struct machine_fact *facts;
	size_t count;
};

static void add_text(struct list *list, const char *key, const char *value)
{
	if (!*value || list->count == MACHINE_FACTS_MAX)
		return;

	struct machine_fact *fact = &list->facts[list->count++];

	fact->key = key;
	snprintf(fact->value, sizeof(fact->value), "%s", value);
}

static void add_number(struct list *list, const char *key, uint64_t value)
{
	char text[24];

	snprintf(text, sizeof(text), "%" PRIu64, value);
	add_text(list, key, value ? text : "");
}

static void add_answer(struct list *list, const char *key, enum answer answer)
{
	static const char *const words[] = { "", [ANSWER_NO] = "false", [ANSWER_YES] = "true" };

	add_text(list, key, words[answer]);
}

static void add_gpu(struct list *list, const struct hardware_gpu *gpu)
{
	add_text(list, "hardware.gpu_vendor", gpu->vendor);
	add_text(list, "hardware.gpu_model", gpu->model);
	add_text(list, "hardware.gpu_pci_id", gpu->pci_id);
	add_answer(list, "hardware.gpu_integrated", gpu->is_integrated);
	add_answer(list, "hardware.resizable_bar", gpu->has_resizable_bar);
	add_number(list, "hardware.gpu_bar_bytes", gpu->bar_bytes);
	add_number(list, "hardware.vram_bytes", gpu->vram_bytes);
	add_number(list, "hardware.host_visible_vram_bytes", gpu->host_visible_vram_bytes);
}

static void add_budgets(struct list *list, const struct hardware *hardware)
{
	struct budgets budgets;

	budgets_derive(hardware, &budgets);
	add_text(list, "budget.staging_strategy", staging_name(budgets.staging));
	add_number(list, "budget.memory_bytes", budgets.memory_bytes);
	add_number(list, "budget.host_bytes", budgets.host_bytes);
	if (budgets.staging == STAGING_NONE || budgets.staging == STAGING_UNIFIED)
		add_text(list, "budget.staging_bytes", "0");
	else
		add_number(list, "budget.staging_bytes", budgets.staging_bytes);
	add_number(list, "budget.device_bytes", budgets.device_bytes);
	add_number(list, "budget.host_visible_bytes", budgets.host_visible_bytes);
	add_number(list, "budget.worker_threads", budgets.worker_threads);
	add_number(list, "budget.rings_bytes", budgets.rings_bytes);
	add_number(list, "budget.span_buffers_bytes", budgets.span_buffers_bytes);
}

size_t machine_facts(const struct hardware *hardware, struct machine_fact facts[MACHINE_FACTS_MAX])
{
	struct list list = { facts };

	add_text(&list, "hardware.cpu_model", hardware->cpu_model);
	add_text(&list, "hardware.architecture", hardware->architecture);
	add_text(&list, "hardware.kernel_release", hardware->kernel_release);
	add_number(&list, "hardware.logical_cores", hardware->logical_cores);
	add_number(&list, "hardware.ram_bytes", hardware->ram_bytes);
	add_number(&list, "hardware.memory_limit_bytes", hardware->memory_limit_bytes);
	add_number(&list, "hardware.cpu_limit_millicores", hardware->cpu_limit_millicores);
	add_answer(&list, "hardware.has_gpu", hardware->has_gpu);
	add_gpu(&list, &hardware->gpu);
	add_budgets(&list, hardware);
	return list.count;
}
