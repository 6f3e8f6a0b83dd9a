#include "base/text.h"
#include "collect/counters/sources.h"

#include <limits.h>
#include <stdarg.h>

struct event_name normalised(const char *name)
{
	struct event_name result;

	snprintf(result.text, sizeof(result.text), "%s", name);
	normalise_counter_name(result.text);
	return result;
}

glob_t find_paths(const struct event_list *list, const char *pattern, ...)
{
	char tail[PATH_MAX], whole[PATH_MAX];
	glob_t paths = { 0 };
	va_list arguments;

	va_start(arguments, pattern);
	vsnprintf(tail, sizeof(tail), pattern, arguments);
	va_end(arguments);
	snprintf(whole, sizeof(whole), "%s%s", list && list->root ? list->root : "", tail);
	glob(whole, 0, NULL, &paths);
	return paths;
}

struct error *add_event(struct event_list *list, struct counter_event event)
{
	const struct perf_event_attr *attributes = &event.attributes;

	if (attributes->type == PERF_TYPE_SOFTWARE &&
	    attributes->config <= PERF_COUNT_SW_TASK_CLOCK)
		event.unit = "ns";
	event.status = event.is_unknown ? COUNTER_NOT_SUPPORTED : COUNTER_OK;
	TRY_ALLOC(event.name);
	event.name = strings_add(&list->texts, normalised(event.name).text);
	TRY_ALLOC(event.name && array_push(&list->events, event));
	return NULL;
}

static struct error *resolve(struct event_list *list, const char *name)
{
	static struct error *(*const sources[])(struct event_list *,
						const char *) = { resolve_generic, resolve_pmu,
								  resolve_tracepoint, resolve_pfm };
	size_t before = list->events.count;
	struct error *problem = NULL;

	/* EVENT:MASK of libpfm looks like a tracepoint, so one source's failure is not final. */
	for (size_t i = 0; i < COUNT_OF(sources); i++) {
		struct error *err = sources[i](list, name);

		if (!err && list->events.count > before) {
			error_free(problem);
			return NULL;
		}
		list->events.count = before;
		problem = error_first(problem, err);
	}
	return problem ? problem : error_new("there is no such event");
}

static struct error *apply_modifiers(struct event_list *list, struct counter_event *event,
				     const char *modifiers)
{
	struct perf_event_attr *attributes = &event->attributes;

	if (strpbrk(modifiers, "ukh")) {
		event->has_levels = true;
		attributes->exclude_user = !strchr(modifiers, 'u');
		attributes->exclude_kernel = !strchr(modifiers, 'k');
		attributes->exclude_hv = !strchr(modifiers, 'h');
	}
	if (strpbrk(modifiers, "gH")) {
		attributes->exclude_guest = !strchr(modifiers, 'g');
		attributes->exclude_host = !strchr(modifiers, 'H');
	}
	/* `p` is about where a sample lands, which a count does not depend on. */
	attributes->exclude_idle = !!strchr(modifiers, 'i');
	attributes->pinned = !!strchr(modifiers, 'd');
	attributes->exclusive = !!strchr(modifiers, 'e');
	if (*modifiers)
		event->name =
			strings_format(&list->texts, "%s%s%s", event->name,
				       text_ends_with(event->name, "/") ? "" : ":", modifiers);
	TRY_ALLOC(event->name);
	return NULL;
}

/* Moves the modifiers from the end of `name`. */
static struct event_name cut_modifiers(char *name)
{
	char *colon = strrchr(name, ':'), *slash = strrchr(name, '/');
	char *mark = slash && (!colon || slash > colon) ? slash : colon;
	struct event_name modifiers = { "" };

	if (mark && is_counter_modifiers(mark + 1)) {
		snprintf(modifiers.text, sizeof(modifiers.text), "%s", mark + 1);
		mark[mark == slash] = '\0';
	}
	return modifiers;
}

static struct error *add_named(struct event_list *list, const char *typed, uint32_t group,
			       const char *group_modifiers)
{
	struct event_name name = normalised(typed), modifiers = cut_modifiers(name.text);
	size_t first = list->events.count, used = strlen(modifiers.text);
	struct error *problem = resolve(list, name.text);

	/* A tracepoint or a mask may be spelled with a modifier's letters. */
	if (problem && used && !failed(resolve(list, normalised(typed).text))) {
		error_free(take_pointer(&problem));
		used = 0;
	}
	if (problem) {
		const char *note = strings_add(&list->texts, problem->message);

		error_free(problem);
		TRY_ALLOC(note);
		return add_event(list,
				 (struct counter_event){ typed, .is_unknown = true, .note = note });
	}
	snprintf(modifiers.text + used, sizeof(modifiers.text) - used, "%s", group_modifiers);
	for (size_t i = first; i < list->events.count; i++) {
		list->events.items[i].group = group;
		TRY(apply_modifiers(list, &list->events.items[i], modifiers.text));
	}
	return NULL;
}

/* Up to the next comma that is outside pmu/.../ and {...}. */
static struct error *cut_item(char **rest, char **item)
{
	bool in_terms = false, in_group = false;
	char *at = *item = *rest + strspn(*rest, " \t\r\n");

	for (; *at && (*at != ',' || in_terms || in_group); at++) {
		if (*at == (in_group ? '{' : '}'))
			return error_new("the braces in '%s' do not pair up", *item);
		in_terms ^= *at == '/';
		in_group ^= *at == '{' || *at == '}';
	}
	if (in_terms || in_group)
		return error_new("'%s' lacks its closing %c", *item, in_terms ? '/' : '}');
	*rest = *at ? at + 1 : at;
	while (at > *item && isspace((unsigned char)at[-1]))
		at--;
	*at = '\0';
	return NULL;
}

static struct error *add_items(struct event_list *list, char *rest, uint32_t group,
			       const char *modifiers)
{
	while (*rest) {
		char *item;

		TRY(cut_item(&rest, &item));
		if (*item == '{') {
			char *end = strchr(item, '}');
			struct event_name tail = normalised(end + 1);

			if (*tail.text &&
			    (*tail.text != ':' || !is_counter_modifiers(tail.text + 1)))
				return error_new(
					"only modifiers, such as :u, may follow the group in '%s'",
					item);
			*end = '\0';
			TRY(add_items(list, item + 1, ++list->last_id, tail.text + !!*tail.text));
		} else if (strlen(item) >= EVENT_NAME_BYTES) {
			return error_new("an event's name holds at most %d bytes",
					 EVENT_NAME_BYTES - 1);
		} else if (*item) {
			TRY(add_named(list, item, group, modifiers));
		}
		if (list->events.count > COUNTER_EVENTS_MAX)
			return error_new("at most %d events can be counted at once",
					 COUNTER_EVENTS_MAX);
	}
	return NULL;
}

struct error *event_list_add(struct event_list *list, const char *text)
{
	AUTO_FREE char *copy = strdup(text);
	size_t before = list->events.count;

	TRY_ALLOC(copy);
	TRY(add_items(list, copy, 0, ""));
	return list->events.count > before ? NULL : error_new("the list of events is empty");
}

struct nearest {
	const char *wanted;
	size_t distance;
	struct event_name name;
};

static struct error *keep_nearest(void *context, const char *kind, const char *name)
{
	struct nearest *nearest = context;
	size_t distance = text_distance(name, nearest->wanted);

	if (distance < nearest->distance)
		*nearest = (struct nearest){ nearest->wanted, distance, normalised(name) };
	return NULL;
}

struct error *event_list_check_names(const struct event_list *list)
{
	array_for_each(event, &list->events) {
		struct nearest nearest = { event->name, 3 };

		if (!event->is_unknown)
			continue;
		TRY(visit_generic(&(struct name_visitor){ keep_nearest, &nearest }));

		struct error *err = error_new("cannot count '%s': %s", event->name, event->note);

		if (*nearest.name.text)
			return error_hint(err, "did you mean '%s'?", nearest.name.text);
		return error_hint(err, "`wallpath stat --list` shows this machine's events");
	}
	return NULL;
}

struct error *event_names_visit(struct event_list *list, const struct name_visitor *visitor,
				const char **missing)
{
	TRY(visit_generic(visitor));
	TRY(visit_pmus(list, visitor));
	TRY(visit_pfm(list, visitor));

	struct error *err = visit_tracepoints(list, visitor);

	*missing = err ? strings_add(&list->texts, err->message) : NULL;
	error_free(err);
	return NULL;
}

void event_list_free(struct event_list *list)
{
	if (list->pfm)
		pfm_unload(take_pointer(&list->pfm));
	array_free(&list->events);
	strings_free(&list->texts);
}
