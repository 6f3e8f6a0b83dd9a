/* The PMUs in sysfs: their terms, their named events, and the kinds of core of a hybrid CPU. */
#include "base/file.h"
#include "base/text.h"
#include "collect/counters/sources.h"

#include <errno.h>
#include <limits.h>

#define DEVICES "/sys/bus/event_source/devices"

/* NULL if the file is missing or empty. */
static const char *read_fact(struct event_list *list, const char *path, const char *suffix)
{
	char text[4096];

	if (read_small_file(text, sizeof(text), "%s%s", path, suffix) <= 0)
		return NULL;
	text[strcspn(text, "\n")] = '\0';
	return *text ? strings_add(&list->texts, text) : NULL;
}

/* The path of the entry that is `name` once normalised, or NULL. */
static const char *find_entry(struct event_list *list, const char *pmu, const char *folder,
			      const char *name)
{
	CLEANUP(globfree) glob_t paths = find_paths(NULL, "%s/%s/*", pmu, folder);

	for (size_t i = 0; i < paths.gl_pathc; i++)
		if (text_equal(normalised(path_basename(paths.gl_pathv[i])).text, name))
			return strings_add(&list->texts, paths.gl_pathv[i]);
	return NULL;
}

static uint32_t type_of(struct event_list *list, const char *pmu)
{
	const char *text = read_fact(list, pmu, "/type");

	return text ? (uint32_t)strtoul(text, NULL, 10) : UINT32_MAX;
}

/* Only a core PMU has a file `cpus`, and only a hybrid CPU has several. */
static glob_t find_core_kinds(const struct event_list *list)
{
	glob_t paths = find_paths(list, DEVICES "/*/cpus");

	if (paths.gl_pathc < 2) {
		globfree(&paths);
		return (glob_t){ 0 };
	}
	for (size_t i = 0; i < paths.gl_pathc; i++)
		*strrchr(paths.gl_pathv[i], '/') = '\0';
	return paths;
}

static bool is_generic(const struct perf_event_attr *attributes)
{
	return attributes->type == PERF_TYPE_HARDWARE || attributes->type == PERF_TYPE_HW_CACHE;
}

static struct error *add_on_core_kind(struct event_list *list, struct counter_event event,
				      const char *pmu)
{
	if (is_generic(&event.attributes))
		event.attributes.config |= (uint64_t)type_of(list, pmu) << PERF_PMU_TYPE_SHIFT;
	else
		event.attributes.type = type_of(list, pmu);
	event.cpus = read_fact(list, pmu, "/cpus");
	event.core_kind = strings_add(&list->texts, path_basename(pmu));
	TRY_ALLOC(event.core_kind);
	if (!strchr(event.name, '/'))
		event.name = strings_format(&list->texts, "%s/%s/", event.core_kind, event.name);
	return add_event(list, event);
}

struct error *add_for_each_core_kind(struct event_list *list, struct counter_event event)
{
	CLEANUP(globfree) glob_t kinds = find_core_kinds(list);

	if (!kinds.gl_pathc)
		return add_event(list, event);
	event.family = ++list->last_id;
	for (size_t i = 0; i < kinds.gl_pathc; i++)
		TRY(add_on_core_kind(list, event, kinds.gl_pathv[i]));
	return NULL;
}

static struct error *add_on_pmu(struct event_list *list, struct counter_event event, uint32_t type)
{
	CLEANUP(globfree) glob_t kinds = find_core_kinds(list);

	for (size_t i = 0; i < kinds.gl_pathc; i++)
		if (type_of(list, kinds.gl_pathv[i]) == type)
			return add_on_core_kind(list, event, kinds.gl_pathv[i]);
	return add_event(list, event);
}

struct error *add_for_its_core_kind(struct event_list *list, struct counter_event event)
{
	return is_generic(&event.attributes) ? add_for_each_core_kind(list, event) :
					       add_on_pmu(list, event, event.attributes.type);
}

static __u64 *config_word(struct perf_event_attr *attributes, const char *name)
{
	if (text_equal(name, "config"))
		return &attributes->config;
	if (text_equal(name, "config1"))
		return &attributes->config1;
	return text_equal(name, "config2") ? &attributes->config2 : NULL;
}

/* A format such as "config:0-7,32-35" says which bits take the value, lowest first. */
static struct error *place_bits(struct perf_event_attr *attributes, const char *term,
				const char *format, uint64_t value)
{
	struct event_name copy;
	char *at = copy.text;

	snprintf(copy.text, sizeof(copy.text), "%s", format ? format : "");

	__u64 *word = config_word(attributes, strsep(&at, ":"));

	if (!word || !at)
		return error_new("the term '%s' has a format that wallpath does not know", term);
	do {
		unsigned long bit = strtoul(at, &at, 10);
		unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : bit;

		for (; bit <= last && bit < 64; bit++, value >>= 1)
			*word = (*word & ~(1ULL << bit)) | (value & 1) << bit;
	} while (*at++ == ',');
	return value ? error_new("the value of '%s' does not fit its bits, %s", term, format) :
		       NULL;
}

static struct error *apply_terms(struct event_list *list, const char *pmu, const char *terms,
				 bool is_typed, struct counter_event *event);

static struct error *apply_word(struct event_list *list, const char *pmu, const char *word,
				struct counter_event *event)
{
	const char *path = find_entry(list, pmu, "events", word);
	const char *terms = path ? read_fact(list, path, "") : NULL;
	struct perf_event_attr generic = { 0 };

	if (terms) {
		event->unit = read_fact(list, path, ".unit");
		event->scale = read_fact(list, path, ".scale");
		return apply_terms(list, pmu, terms, false, event);
	}

	bool is_core = event->attributes.type == PERF_TYPE_RAW || read_fact(list, pmu, "/cpus");

	if (!generic_event_find(word, &generic) ||
	    !(generic.type == PERF_TYPE_RAW || generic.type == event->attributes.type ||
	      (is_core && is_generic(&generic))))
		return error_new("the PMU %s has no event or term '%s'", path_basename(pmu), word);
	if (is_generic(&generic))
		event->attributes.type = generic.type;
	event->attributes.config = generic.config;
	return NULL;
}

/* `is_typed` is false for the terms that sysfs gives for a named event. */
static struct error *apply_terms(struct event_list *list, const char *pmu, const char *terms,
				 bool is_typed, struct counter_event *event)
{
	struct event_name copy = normalised(terms);

	for (char *rest = copy.text, *text; (text = strsep(&rest, ", "));) {
		const char *term = strsep(&text, "="),
			   *format = find_entry(list, pmu, "format", term);
		__u64 *word = config_word(&event->attributes, term);
		uint64_t value = 1;
		char *end;

		if (!*term || text_equal(term, "period") || text_equal(term, "freq"))
			continue;
		if (text && *text && text_equal(term, "name")) {
			TRY_ALLOC(event->name = strings_add(&list->texts, text));
			continue;
		}
		if (!text && !format && is_typed) {
			TRY(apply_word(list, pmu, term, event));
			continue;
		}
		if (!format && !word)
			return error_new("the PMU %s has no term '%s'", path_basename(pmu), term);
		if (text) {
			errno = 0;
			value = strtoull(text, &end, text_starts_with(text, "0x") ? 16 : 10);
			if (!isdigit((unsigned char)*text) || *end || errno)
				return error_new("the term '%s' needs a number, not '%s'", term,
						 text);
		}
		if (format)
			TRY(place_bits(&event->attributes, term, read_fact(list, format, ""),
				       value));
		else
			*word = value;
	}
	return NULL;
}

static struct error *add_terms(struct event_list *list, const char *pmu, const char *terms)
{
	uint32_t type = type_of(list, pmu);
	struct counter_event event = {
		.name = strings_format(&list->texts, "%s/%s/", path_basename(pmu), terms),
		.attributes.type = type,
		.cpus = read_fact(list, pmu, "/cpumask"),
	};

	TRY_ALLOC(event.name);
	event.is_machine_wide = event.cpus;
	TRY(apply_terms(list, pmu, terms, true, &event));
	return add_on_pmu(list, event, type);
}

/* "uncore_imc" and "imc" stand for uncore_imc_0, uncore_imc_1 and so on. */
static bool names_pmu(const char *wanted, const char *pmu)
{
	struct event_name name = normalised(path_basename(pmu));
	const char *rest = name.text;

	if (!text_starts_with(rest, wanted) && text_starts_with(rest, "uncore_"))
		rest += strlen("uncore_");
	if (!text_starts_with(rest, wanted))
		return false;
	rest += strlen(wanted);
	return !*rest || (*rest == '_' && !rest[1 + strspn(rest + 1, "0123456789")]);
}

struct error *resolve_pmu(struct event_list *list, const char *name)
{
	CLEANUP(globfree) glob_t pmus = find_paths(list, DEVICES "/*");
	struct event_name copy = normalised(name);
	char *rest = copy.text;
	const char *wanted = strsep(&rest, "/"), *terms = strsep(&rest, "/");
	size_t before = list->events.count;

	if (terms && (!rest || *rest))
		return error_new("only modifiers, such as u, may follow PMU/TERMS/");
	if (terms && !*terms)
		return error_new("it names no event between its slashes");
	for (size_t i = 0; i < pmus.gl_pathc; i++) {
		const char *pmu = pmus.gl_pathv[i];

		if (terms ? names_pmu(wanted, pmu) : !!find_entry(list, pmu, "events", name))
			TRY(add_terms(list, pmu, terms ? terms : name));
	}
	if (!terms || list->events.count > before)
		return NULL;

	/* As in cycles/period=1000/. */
	struct counter_event event = { name };

	if (!generic_event_find(wanted, &event.attributes))
		return error_new("this machine has no PMU '%s'", wanted);
	TRY(apply_terms(list, wanted, terms, false, &event));
	return event.attributes.type == PERF_TYPE_SOFTWARE ? add_event(list, event) :
							     add_for_each_core_kind(list, event);
}

struct error *visit_pmus(struct event_list *list, const struct name_visitor *visitor)
{
	CLEANUP(globfree) glob_t paths = find_paths(list, DEVICES "/*/events/*");
	char name[EVENT_NAME_BYTES];

	for (size_t i = 0; i < paths.gl_pathc; i++) {
		char *path = paths.gl_pathv[i];
		const char *event = path_basename(path);

		/* EVENT.unit and the like describe an event. */
		if (strchr(event, '.'))
			continue;
		path[strlen(path) - strlen(event) - strlen("/events/")] = '\0';
		snprintf(name, sizeof(name), "%s/%s/", path_basename(path), event);
		TRY(visitor->visit(visitor->context, "pmu", normalised(name).text));
	}
	return NULL;
}
