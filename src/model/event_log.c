#include "model/event_log.h"

#include "wire/span_fields.h"

struct error *event_log_open(struct event_log *log, const char *path)
{
	*log = (struct event_log){ 0 };
	return store_reader_open(path, &log->reader);
}

static struct error *keep(struct event_log *log, struct map *map, uint64_t id,
			  struct wire_text text)
{
	const char *kept = strings_add_sized(&log->texts, text.size ? text.data : "", text.size);

	TRY_ALLOC(kept && map_put_pointer(map, id, (void *)kept));
	return NULL;
}

struct error *event_log_next(struct event_log *log, const struct event **event)
{
	TRY(store_next(log->reader, event));

	const struct event *next = *event;

	if (!next)
		return NULL;
	if (!log->has_begun)
		log->start_ns = next->time_ns;
	log->has_begun = true;
	log->has_loss |= next->type == EVENT_loss && next->loss.what == LOSS_EVENTS;
	if (next->type != EVENT_label)
		return NULL;
	TRY(keep(log, &log->scopes, next->label.id, next->label.scope));
	return keep(log, &log->names, next->label.id, next->label.name);
}

struct span_label event_log_label(const struct event_log *log, const struct event *event)
{
	uint64_t id = span_fields_of(event)->label;
	const char *scope = map_get_pointer(&log->scopes, id),
		   *name = map_get_pointer(&log->names, id);

	return (struct span_label){ scope ? scope : "", name ? name : "" };
}

void event_log_close(struct event_log *log)
{
	if (log->reader)
		store_reader_free(take_pointer(&log->reader));
	strings_free(&log->texts);
	map_free(&log->scopes);
	map_free(&log->names);
}
