/* libpfm4 has megabytes of tables to relocate, so it is loaded only for a name that needs it. */
#include "collect/counters/sources.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>

#define PFM_FUNCTIONS(EACH)         \
	EACH(initialize)            \
	EACH(terminate)             \
	EACH(strerror)              \
	EACH(get_os_event_encoding) \
	EACH(get_pmu_info)          \
	EACH(get_event_info)        \
	EACH(get_event_attr_info)   \
	EACH(get_event_next)

#define DECLARE(name) __typeof__(pfm_##name) *(name);
#define FIND(name) is_whole &= !!(pfm->name = dlsym(pfm->library, "pfm_" #name));

struct pfm {
	void *library;
	bool is_ready;
	PFM_FUNCTIONS(DECLARE)
};

static struct error *load(struct event_list *list)
{
	bool is_whole = true;

	if (list->pfm)
		return NULL;

	struct pfm *pfm = list->pfm = calloc(1, sizeof(*pfm));

	TRY_ALLOC(pfm);
	pfm->library = dlopen("libpfm.so.4", RTLD_NOW | RTLD_NODELETE);
	if (!pfm->library)
		return NULL;
	PFM_FUNCTIONS(FIND)
	pfm->is_ready = is_whole && pfm->initialize() == PFM_SUCCESS;
	return NULL;
}

void pfm_unload(struct pfm *pfm)
{
	if (pfm->is_ready)
		pfm->terminate();
	if (pfm->library)
		dlclose(pfm->library);
	free(pfm);
}

struct error *resolve_pfm(struct event_list *list, const char *name)
{
	struct counter_event event = { name };
	/* libpfm may know a longer struct than these headers do. */
	union {
		struct perf_event_attr attributes;
		char room[512];
	} encoded = { .room = "" };
	pfm_perf_encode_arg_t request = { .attr = &encoded.attributes, .size = sizeof(request) };

	/* libpfm would read a name only up to a comma. */
	if (strpbrk(name, "/,"))
		return NULL;
	TRY(load(list));
	if (!list->pfm->is_ready)
		return error_new(
			"there is no such event, unless libpfm4 knows it, which is not installed");

	int outcome = list->pfm->get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3 | PFM_PLMH,
						       PFM_OS_PERF_EVENT, &request);

	if (outcome == PFM_ERR_NOTFOUND)
		return NULL;
	if (outcome != PFM_SUCCESS)
		return error_new("libpfm says: %s", list->pfm->strerror(outcome));
	event.attributes = encoded.attributes;
	event.has_levels = event.attributes.exclude_user || event.attributes.exclude_kernel;
	event.attributes.exclude_hv = event.has_levels;
	event.attributes.exclude_guest = false;
	return add_for_its_core_kind(list, event);
}

static struct error *visit_event(const struct pfm *pfm, const char *pmu, int index,
				 const struct name_visitor *visitor)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	char name[EVENT_NAME_BYTES] = "";

	if (pfm->get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return NULL;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (pfm->get_event_attr_info(index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		snprintf(name, sizeof(name), "%s::%s:%s", pmu, event.name, mask.name);
		TRY(visitor->visit(visitor->context, "libpfm", normalised(name).text));
	}
	if (*name)
		return NULL;
	snprintf(name, sizeof(name), "%s::%s", pmu, event.name);
	return visitor->visit(visitor->context, "libpfm", normalised(name).text);
}

struct error *visit_pfm(struct event_list *list, const struct name_visitor *visitor)
{
	TRY(load(list));
	for (int id = 0; list->pfm->is_ready && id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (list->pfm->get_pmu_info(id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
		    pmu.type != PFM_PMU_TYPE_CORE)
			continue;
		for (int i = pmu.first_event; i >= 0; i = list->pfm->get_event_next(i))
			TRY(visit_event(list->pfm, pmu.name, i, visitor));
	}
	return NULL;
}
