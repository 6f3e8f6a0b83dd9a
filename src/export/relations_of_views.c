/* The tables of every view: report_VIEW and its sections, profile_VIEW, and three for its tracks.
 */
#include "base/text.h"
#include "export/relation_writer.h"

enum part {
	SLICES,
	ARROWS,
	COUNTERS,
	PARTS
};

/* A table may have fewer columns than its rows have cells, and then takes the first ones. */
struct layout {
	const char *name;
	struct attribute attributes[10];
};

/* clang-format off */
#define INTEGER(name) { name, TYPE_INTEGER }
#define TEXT(name) { name, TYPE_TEXT }
#define SLICE_COLUMNS(kind, name) \
	INTEGER("thread"), TEXT(kind), TEXT(name), INTEGER("stack"), INTEGER("from_ns"), \
	INTEGER("to_ns"), INTEGER("ns")
#define ARROW_COLUMNS(from, to, kind, stack) \
	INTEGER("time_ns"), INTEGER(from), INTEGER(to), TEXT(kind), INTEGER(stack)
#define COUNTER_COLUMNS INTEGER("time_ns"), TEXT("track"), { "value", TYPE_REAL }

/* Their names follow the view's. */
static const struct layout plain_layouts[PARTS] = {
	{ "slices", { SLICE_COLUMNS("kind", "name"), INTEGER("cpu"), TEXT("track") } },
	{ "arrows", { ARROW_COLUMNS("from_thread", "to_thread", "kind", "stack"), TEXT("track") } },
	{ "counters", { COUNTER_COLUMNS, INTEGER("thread") } },
};

/* The tables that most queries use read better with names of their own. */
static const struct {
	const char *view;
	struct layout layouts[PARTS];
} named_layouts[] = {
	{ "states", {
		{ "intervals", { SLICE_COLUMNS("state", "wait"), INTEGER("cpu") } },
		{ "wakeups", { ARROW_COLUMNS("waker", "thread", "source", "waker_stack") } },
		{ "load", { COUNTER_COLUMNS } } } },
	{ "path", {
		{ "critical_path", { SLICE_COLUMNS("kind", "wait") } },
		{ "handoffs", { ARROW_COLUMNS("from_thread", "to_thread", "kind", "stack") } } } },
};
/* clang-format on */

/* Takes over the view's error. */
static struct error *omit(const struct outlet *outlets, size_t count, struct error *reason)
{
	struct error *err = NULL;

	if (!export_may_skip(reason))
		return reason;
	for (size_t i = 0; i < count && !err; i++) {
		const struct relation_sink *sink = outlets[i].need ? outlets[i].writer->sink : NULL;

		if (sink && sink->omit)
			err = sink->omit(sink->context, outlets[i].relation.name, reason);
	}
	error_free(reason);
	return err;
}

/* The view's own table is the section that has no key. */
static struct error *write_report(struct relation_writer *writer, const struct view *view,
				  const struct view_section *section)
{
	const struct export_request *request = writer->request;
	AUTO(table) *table = NULL;
	struct outlet outlet;

	if (section->key)
		outlet_init(&outlet, writer, "report_%s_%s", view->name, section->key);
	else
		outlet_init(&outlet, writer, "report_%s", view->name);
	if (!outlet.need)
		return NULL;

	struct error *err = view_check_source(view, request->model);

	if (!err)
		err = section->table(request->model, &request->options, &table);
	if (err)
		return omit(&outlet, 1, err);
	return table ? outlet_table(&outlet, table) : NULL;
}

static struct error *write_profile(struct relation_writer *writer, const struct view *view)
{
	static const struct attribute attributes[] = { INTEGER("thread"), INTEGER("stack"),
						       TEXT("label"), INTEGER("ns") };
	CLEANUP(profile_free) struct profile profile = EMPTY_PROFILE;
	struct outlet outlet;

	outlet_init(&outlet, writer, "profile_%s", view->name);
	if (!outlet.need)
		return NULL;

	struct error *err = view_check_source(view, writer->request->model);

	if (!err)
		err = view->profile(writer->request->model, &writer->request->options, &profile);
	if (err)
		return omit(&outlet, 1, err);
	TRY(outlet_begin(&outlet, attributes, COUNT_OF(attributes)));
	for (size_t i = 0; i < profile.entries.count; i++) {
		const struct profile_entry *entry = profile_entry(&profile, i);

		TRY(OUTLET_ROW(&outlet, ID_CELL(entry->thread), ID_CELL(entry->stack),
			       text_cell(entry->label), CELL(NS, entry->ns)));
	}
	return NULL;
}

struct timeline {
	const struct layout *layouts;
	struct outlet outlets[PARTS];
	struct track track;
	bool has_begun;
};

/* Not before the first track, since the view may yet fail. */
static struct error *begin_tables(struct timeline *timeline)
{
	if (timeline->has_begun)
		return NULL;
	timeline->has_begun = true;
	for (size_t part = 0; part < PARTS; part++) {
		const struct attribute *attributes = timeline->layouts[part].attributes;
		size_t count = 0;

		while (attributes[count].name)
			count++;
		timeline->outlets[part].relation.slot = part;
		TRY(outlet_begin(&timeline->outlets[part], attributes, count));
	}
	return NULL;
}

static struct error *on_track(void *context, const struct track *track)
{
	struct timeline *timeline = context;

	timeline->track = *track;
	return begin_tables(timeline);
}

static struct error *on_slice(void *context, const struct slice *slice)
{
	const struct timeline *timeline = context;

	return OUTLET_ROW(&timeline->outlets[SLICES], ID_CELL(slice->thread),
			  text_cell(slice->kind), text_cell(slice->name), ID_CELL(slice->stack),
			  CELL(NS, slice->from_ns), CELL(NS, slice->to_ns),
			  CELL(NS, slice->to_ns - slice->from_ns),
			  slice->cpu == NO_CPU ? NULL_CELL : CELL(NUMBER, slice->cpu),
			  text_cell(timeline->track.name));
}

static struct error *on_arrow(void *context, const struct arrow *arrow)
{
	const struct timeline *timeline = context;

	return OUTLET_ROW(&timeline->outlets[ARROWS], CELL(NS, arrow->time_ns),
			  ID_CELL(arrow->from_thread), ID_CELL(arrow->to_thread),
			  text_cell(arrow->kind), ID_CELL(arrow->stack),
			  text_cell(timeline->track.name));
}

static struct error *on_value(void *context, const struct counter_value *value)
{
	const struct timeline *timeline = context;

	return OUTLET_ROW(&timeline->outlets[COUNTERS], CELL(NS, value->time_ns),
			  text_cell(timeline->track.name),
			  (struct cell){ CELL_REAL, .real = value->value },
			  ID_CELL(timeline->track.thread));
}

static struct error *write_tracks(struct relation_writer *writer, const struct view *view)
{
	struct timeline timeline = { plain_layouts };
	struct outlet *outlets = timeline.outlets;

	for (size_t i = 0; i < COUNT_OF(named_layouts); i++)
		if (text_equal(named_layouts[i].view, view->name))
			timeline.layouts = named_layouts[i].layouts;
	for (size_t part = PARTS; part--;) {
		const char *name = timeline.layouts[part].name;

		if (timeline.layouts == plain_layouts)
			outlet_init(&outlets[part], writer, "%s_%s", view->name, name);
		else if (name)
			outlet_init(&outlets[part], writer, "%s", name);
	}
	if (!outlets[SLICES].need && !outlets[ARROWS].need && !outlets[COUNTERS].need)
		return NULL;

	struct error *err = view_check_source(view, writer->request->model);

	if (!err)
		err = view->tracks(
			writer->request->model, &writer->request->options,
			&(struct track_sink){
				on_track, outlets[SLICES].need == NEED_ROWS ? on_slice : NULL,
				outlets[COUNTERS].need == NEED_ROWS ? on_value : NULL,
				outlets[ARROWS].need == NEED_ROWS ? on_arrow : NULL, &timeline });
	if (!err)
		return begin_tables(&timeline);
	return timeline.has_begun ? err : omit(outlets, PARTS, err);
}

struct error *relations_of_views(struct relation_writer *writer)
{
	for (const struct view *const *view = views; *view; view++) {
		if ((*view)->table)
			TRY(write_report(writer, *view,
					 &(struct view_section){ .table = (*view)->table }));
		for (size_t i = 0; i < VIEW_SECTIONS_MAX && (*view)->sections[i].key; i++)
			TRY(write_report(writer, *view, &(*view)->sections[i]));
		if ((*view)->profile)
			TRY(write_profile(writer, *view));
		if ((*view)->tracks)
			TRY(write_tracks(writer, *view));
	}
	return NULL;
}
