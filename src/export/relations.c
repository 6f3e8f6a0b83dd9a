/* The tables that come straight from the model. */
#include "analysis/overview.h"
#include "export/relation_writer.h"

static struct error *write_recording(struct outlet *outlet, const struct model *model)
{
	static const struct attribute attributes[] = {
		{ "target", TYPE_TEXT },	 { "start_ns", TYPE_INTEGER },
		{ "origin_ns", TYPE_INTEGER },	 { "end_ns", TYPE_INTEGER },
		{ "realtime_ns", TYPE_INTEGER }, { "sample_period_ns", TYPE_INTEGER },
	};

	TRY(outlet_begin(outlet, attributes, COUNT_OF(attributes)));
	return OUTLET_ROW(outlet, text_cell(model->description), CELL(NS, model->start_ns),
			  CELL(NS, recording_origin_ns(model)), CELL(NS, model->end_ns),
			  CELL_IF_KNOWN(NS, model->realtime_ns),
			  CELL_IF_KNOWN(NS, model->sample_period_ns));
}

static struct error *write_quality(struct outlet *outlet, const struct model *model)
{
	AUTO(table) *quality = NULL;

	TRY(quality_record(model, &quality));
	return outlet_table(outlet, quality);
}

static struct error *write_threads(struct outlet *outlet, const struct model *model)
{
	static const struct attribute attributes[] = {
		{ "id", TYPE_KEY },
		{ "pid", TYPE_INTEGER },
		{ "tid", TYPE_INTEGER },
		{ "name", TYPE_TEXT },
		{ "program", TYPE_TEXT },
		{ "command", TYPE_TEXT },
		{ "in_target", TYPE_INTEGER },
		{ "creator", TYPE_INTEGER },
		{ "began_by_exec", TYPE_INTEGER },
		{ "from_ns", TYPE_INTEGER },
		{ "to_ns", TYPE_INTEGER },
		{ "exit_status", TYPE_INTEGER },
	};

	TRY(outlet_begin(outlet, attributes, COUNT_OF(attributes)));
	array_for_each(thread, &model->threads) {
		bool in_target = thread->origin != ORIGIN_OUTSIDE;

		TRY(OUTLET_ROW(outlet, ID_CELL(thread_number(model, thread)), ID_CELL(thread->pid),
			       ID_CELL(thread->tid), text_cell(thread->name),
			       text_cell(in_target ? thread->program : NULL),
			       text_cell(thread->command), CELL(BOOL, in_target),
			       ID_CELL(thread->creator), CELL(BOOL, thread->began_by_exec),
			       in_target ? CELL(NS, thread->first_ns) : NULL_CELL,
			       in_target ? CELL(NS, thread->last_ns) : NULL_CELL,
			       thread->exit_ns ? CELL(NUMBER, thread->exit_status) : NULL_CELL));
	}
	return NULL;
}

static struct error *write_stacks(struct outlet *outlet, const struct model *model)
{
	static const struct attribute attributes[] = {
		{ "id", TYPE_KEY },
		{ "caller", TYPE_INTEGER },
		{ "function", TYPE_TEXT },
		{ "module", TYPE_TEXT },
		{ "file", TYPE_TEXT },
		{ "line", TYPE_INTEGER },
		{ "in_kernel", TYPE_INTEGER },
		{ "own_function", TYPE_TEXT },
	};
	const struct stack_table *stacks = &model->stacks;
	AUTO_FREE const char **own = calloc(stacks->nodes.count + 1, sizeof(*own));

	TRY_ALLOC(own);
	TRY(outlet_begin(outlet, attributes, COUNT_OF(attributes)));
	for (uint32_t id = 1; id <= stacks->nodes.count; id++) {
		const struct frame *frame = stack_frame(stacks, id);
		uint32_t caller = stack_caller(stacks, id);

		/* A caller always has a lower number. */
		own[id] = frame->flags & (FRAME_KERNEL | FRAME_RUNTIME | FRAME_CUT) ?
				  own[caller] :
				  frame->function;
		TRY(OUTLET_ROW(outlet, ID_CELL(id), ID_CELL(caller), text_cell(frame->function),
			       text_cell(frame->module), text_cell(frame->file),
			       CELL_IF_KNOWN(NUMBER, frame->line),
			       CELL(BOOL, !!(frame->flags & FRAME_KERNEL)), text_cell(own[id])));
	}
	return NULL;
}

static struct error *write_samples(struct outlet *outlet, const struct model *model)
{
	static const struct attribute attributes[] = {
		{ "time_ns", TYPE_INTEGER },
		{ "thread", TYPE_INTEGER },
		{ "cpu", TYPE_INTEGER },
		{ "stack", TYPE_INTEGER },
	};

	TRY(outlet_begin(outlet, attributes, COUNT_OF(attributes)));
	array_for_each(thread, &model->threads)
		if (filter_takes_thread(&outlet->writer->request->options.filter, thread))
			array_for_each(sample, &thread->samples)
				TRY(OUTLET_ROW(outlet, CELL(NS, sample->time_ns),
					       ID_CELL(thread_number(model, thread)),
					       CELL(NUMBER, sample->cpu),
					       ID_CELL(model_stack(model, sample->raw_stack))));
	return NULL;
}

struct error *relations_write(const struct export_request *request,
			      const struct relation_sink *sink)
{
	static const struct {
		const char *name;
		struct error *(*write)(struct outlet *outlet, const struct model *model);
	} tables[] = {
		{ "recording", write_recording }, { "quality", write_quality },
		{ "threads", write_threads },	  { "stacks", write_stacks },
		{ "samples", write_samples },
	};
	struct relation_writer writer = { request, sink };
	struct outlet outlet;

	TRY(export_check_subject(request));
	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		outlet_init(&outlet, &writer, "%s", tables[i].name);
		if (outlet.need)
			TRY(tables[i].write(&outlet, request->model));
	}
	TRY(relations_of_views(&writer));
	return relations_of_events(&writer);
}
