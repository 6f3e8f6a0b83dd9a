/* Software, hardware and cache events by perf's names, and raw codes. */
#include "base/text.h"
#include "collect/counters/sources.h"

#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name

static const struct named_event {
	uint32_t type, config;
	const char *name, *alias;
} named_events[] = {
	{ SOFTWARE(TASK_CLOCK), "task_clock" },
	{ SOFTWARE(CPU_CLOCK), "cpu_clock" },
	{ SOFTWARE(CONTEXT_SWITCHES), "context_switches", "cs" },
	{ SOFTWARE(CGROUP_SWITCHES), "cgroup_switches" },
	{ SOFTWARE(CPU_MIGRATIONS), "cpu_migrations", "migrations" },
	{ SOFTWARE(PAGE_FAULTS), "page_faults", "faults" },
	{ SOFTWARE(PAGE_FAULTS_MIN), "minor_faults" },
	{ SOFTWARE(PAGE_FAULTS_MAJ), "major_faults" },
	{ SOFTWARE(ALIGNMENT_FAULTS), "alignment_faults" },
	{ SOFTWARE(EMULATION_FAULTS), "emulation_faults" },
	{ SOFTWARE(DUMMY), "dummy" },
	{ HARDWARE(CPU_CYCLES), "cycles", "cpu_cycles" },
	{ HARDWARE(REF_CPU_CYCLES), "ref_cycles" },
	{ HARDWARE(BUS_CYCLES), "bus_cycles" },
	{ HARDWARE(INSTRUCTIONS), "instructions" },
	{ HARDWARE(BRANCH_INSTRUCTIONS), "branches", "branch_instructions" },
	{ HARDWARE(BRANCH_MISSES), "branch_misses" },
	{ HARDWARE(CACHE_REFERENCES), "cache_references" },
	{ HARDWARE(CACHE_MISSES), "cache_misses" },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), "stalled_cycles_frontend", "idle_cycles_frontend" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), "stalled_cycles_backend", "idle_cycles_backend" },
};

/* Each in the kernel's order. The first spelling is the one that is listed. */
enum {
	SPELLINGS = 4
};
static const char *const caches[][SPELLINGS] = {
	{ "l1_dcache", "l1d", "l1_d", "l1_data" },
	{ "l1_icache", "l1i", "l1_i", "l1_instruction" },
	{ "llc" },
	{ "dtlb", "d_tlb", "data_tlb" },
	{ "itlb", "i_tlb", "instruction_tlb" },
	{ "branch", "bpu", "btb", "bpc" },
	{ "node" },
};
static const char *const operations[][SPELLINGS] = {
	{ "_loads", "_load", "_read" },
	{ "_stores", "_store", "_write" },
	{ "_prefetches", "_prefetch" },
};
static const char *const outcomes[][SPELLINGS] = {
	{ "_refs", "_access", "_ops" },
	{ "_misses", "_miss" },
};

/* Advances past the word that `*at` starts with, and returns its row; or -1. */
static int take_word(const char **at, const char *const (*rows)[SPELLINGS], size_t count)
{
	for (size_t row = 0; row < count; row++)
		for (size_t i = 0; i < SPELLINGS && rows[row][i]; i++) {
			size_t length = strlen(rows[row][i]);

			if (text_starts_with(*at, rows[row][i]) && strchr("_", (*at)[length])) {
				*at += length;
				return (int)row;
			}
		}
	return -1;
}

static bool find_cache_event(const char *name, struct perf_event_attr *attributes)
{
	int cache = take_word(&name, caches, COUNT_OF(caches));
	int operation = take_word(&name, operations, COUNT_OF(operations));
	int outcome = take_word(&name, outcomes, COUNT_OF(outcomes));

	if (cache < 0 || *name)
		return false;
	attributes->type = PERF_TYPE_HW_CACHE;
	attributes->config = (uint64_t)(cache | MAX(operation, 0) << 8 | MAX(outcome, 0) << 16);
	return true;
}

bool generic_event_find(const char *name, struct perf_event_attr *attributes)
{
	for (size_t i = 0; i < COUNT_OF(named_events); i++) {
		const struct named_event *event = &named_events[i];

		if (text_equal(name, event->name) ||
		    (event->alias && text_equal(name, event->alias))) {
			attributes->type = event->type;
			attributes->config = event->config;
			return true;
		}
	}
	if (*name != 'r')
		return find_cache_event(name, attributes);

	const char *code = name + (text_starts_with(name, "r0x") ? 3 : 1);
	size_t digits = strspn(code, "0123456789abcdef");

	if (!digits || digits > 16 || code[digits])
		return false;
	attributes->type = PERF_TYPE_RAW;
	attributes->config = strtoull(code, NULL, 16);
	return true;
}

struct error *resolve_generic(struct event_list *list, const char *name)
{
	struct counter_event event = { name };

	if (!generic_event_find(name, &event.attributes))
		return NULL;
	return event.attributes.type == PERF_TYPE_SOFTWARE ? add_event(list, event) :
							     add_for_each_core_kind(list, event);
}

struct error *visit_generic(const struct name_visitor *visitor)
{
	char name[64];

	for (size_t i = 0; i < COUNT_OF(named_events); i++)
		TRY(visitor->visit(visitor->context,
				   named_events[i].type == PERF_TYPE_SOFTWARE ? "software" :
										"hardware",
				   named_events[i].name));
	for (size_t cache = 0; cache < COUNT_OF(caches); cache++)
		for (size_t i = 0; i < COUNT_OF(operations); i++) {
			snprintf(name, sizeof(name), "%s%s", caches[cache][0], operations[i][0]);
			TRY(visitor->visit(visitor->context, "cache", name));
			snprintf(name, sizeof(name), "%s%s_misses", caches[cache][0],
				 operations[i][1]);
			TRY(visitor->visit(visitor->context, "cache", name));
		}
	return NULL;
}
