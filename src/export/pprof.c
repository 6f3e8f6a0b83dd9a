/* pprof's profile.proto, gzipped. Each definition is written when it is first used. */
#include "export/binaries.h"
#include "export/formats.h"
#include "export/protobuf.h"

#include <zlib.h>

/* clang-format off */
enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE = 2, PROFILE_MAPPING = 3, PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5, PROFILE_STRING = 6, PROFILE_TIME_NS = 9, PROFILE_DURATION_NS = 10,
	PROFILE_COMMENT = 13,
	TYPE_NAME = 1, TYPE_UNIT = 2,
	SAMPLE_LOCATIONS = 1, SAMPLE_VALUE = 2, SAMPLE_LABEL = 3,
	LABEL_KEY = 1, LABEL_TEXT = 2,
	MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_BUILD_ID = 6, MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_FILES = 8, MAPPING_HAS_LINES = 9, MAPPING_HAS_INLINED = 10,
	LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_LINE = 4,
	LINE_FUNCTION = 1, LINE_NUMBER = 2,
	FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_FILE = 4,
};
/* clang-format on */

enum {
	BLOCK_BYTES = 1 << 16,
	GZIP_WINDOW_BITS = 16 + MAX_WBITS
};

struct function {
	const char *name, *file;
};

struct location {
	uint32_t function, mapping, line;
};

struct pprof {
	const struct model *model;
	FILE *out;
	z_stream gzip;
	/* A sample is built beside the definitions that it needs. */
	struct protobuf buffer, sample;
	struct strings texts;
	struct set strings, binaries, functions, locations;
};

/* The item's number, or 0 without memory. */
static uint32_t intern(struct pprof *pprof, struct set *set, const void *key, bool *is_new)
{
	size_t before = set->count;
	uint32_t number = set_add(set, key);

	pprof->buffer.lacked_memory |= !number;
	*is_new = number > before;
	return number;
}

/* NULL stands for the empty text, which is first in the table. */
static uint32_t string_id(struct pprof *pprof, const char *text)
{
	bool is_new;

	if (!text || !*text)
		return 0;

	const char *key = strings_add(&pprof->texts, text);
	uint32_t id = intern(pprof, &pprof->strings, &key, &is_new);

	pprof->buffer.lacked_memory |= !key;
	if (is_new)
		protobuf_text(&pprof->buffer, PROFILE_STRING, text);
	return id;
}

static uint32_t mapping_id(struct pprof *pprof, const char *module)
{
	struct protobuf *buffer = &pprof->buffer;
	uint32_t id = set_find(&pprof->binaries, &module);
	struct binary *binary = id ? set_item(&pprof->binaries, id) : NULL;

	if (!binary || binary->is_written)
		return id;

	uint32_t path = string_id(pprof, binary->path), build = string_id(pprof, binary->build_id);
	size_t mapping = protobuf_begin(buffer, PROFILE_MAPPING);

	protobuf_number(buffer, MAPPING_ID, id);
	protobuf_number(buffer, MAPPING_FILE, path);
	protobuf_number(buffer, MAPPING_BUILD_ID, build);
	/* Otherwise pprof would look for the file, and name its frames again. */
	for (uint32_t field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINED; field++)
		protobuf_number(buffer, field, true);
	protobuf_end(buffer, mapping);
	binary->is_written = true;
	return id;
}

static uint32_t function_id(struct pprof *pprof, struct function key)
{
	struct protobuf *buffer = &pprof->buffer;
	bool is_new;
	uint32_t id = intern(pprof, &pprof->functions, &key, &is_new);

	if (!is_new)
		return id;

	uint32_t name = string_id(pprof, key.name), file = string_id(pprof, key.file);
	size_t function = protobuf_begin(buffer, PROFILE_FUNCTION);

	protobuf_number(buffer, FUNCTION_ID, id);
	protobuf_number(buffer, FUNCTION_NAME, name);
	protobuf_number(buffer, FUNCTION_FILE, file);
	protobuf_end(buffer, function);
	return id;
}

static uint32_t location_id(struct pprof *pprof, const struct frame *frame)
{
	struct protobuf *buffer = &pprof->buffer;
	struct location key = { .line = frame->line };
	bool is_new;

	key.function = function_id(pprof, (struct function){ frame_title(frame), frame->file });
	key.mapping = mapping_id(pprof, frame->module);

	uint32_t id = intern(pprof, &pprof->locations, &key, &is_new);

	if (!is_new)
		return id;

	size_t location = protobuf_begin(buffer, PROFILE_LOCATION);

	protobuf_number(buffer, LOCATION_ID, id);
	protobuf_number(buffer, LOCATION_MAPPING, key.mapping);

	size_t line = protobuf_begin(buffer, LOCATION_LINE);

	protobuf_number(buffer, LINE_FUNCTION, key.function);
	protobuf_number(buffer, LINE_NUMBER, key.line);
	protobuf_end(buffer, line);
	protobuf_end(buffer, location);
	return id;
}

static void add_label(struct pprof *pprof, const char *key, const char *text)
{
	if (!text || !*text)
		return;

	size_t label = protobuf_begin(&pprof->sample, SAMPLE_LABEL);

	protobuf_number(&pprof->sample, LABEL_KEY, string_id(pprof, key));
	protobuf_number(&pprof->sample, LABEL_TEXT, string_id(pprof, text));
	protobuf_end(&pprof->sample, label);
}

/* As a number, pprof would take it for a quantity, and scale it. */
static void add_id_label(struct pprof *pprof, const char *key, uint32_t id)
{
	char text[16];

	snprintf(text, sizeof(text), "%u", id);
	add_label(pprof, key, id ? text : NULL);
}

static struct error *add_sample(struct pprof *pprof, const struct profile_entry *entry)
{
	const struct stack_table *stacks = &pprof->model->stacks;
	const struct thread *thread = model_thread(pprof->model, entry->thread);
	struct protobuf *sample = &pprof->sample;

	sample->bytes.count = 0;

	size_t locations = protobuf_begin(sample, SAMPLE_LOCATIONS);

	/* Some readers drop a sample that has no location. */
	if (entry->label || !entry->stack) {
		struct frame mark = { strings_format(&pprof->texts, "[%s]",
						     entry->label ? entry->label : "no stack") };

		TRY_ALLOC(mark.function);
		protobuf_varint(sample, location_id(pprof, &mark));
	}
	for (uint32_t stack = entry->stack; stack; stack = stack_caller(stacks, stack))
		protobuf_varint(sample, location_id(pprof, stack_frame(stacks, stack)));
	protobuf_end(sample, locations);
	protobuf_number(sample, SAMPLE_VALUE, entry->ns);
	add_label(pprof, "thread", thread->name);
	add_label(pprof, "program", thread->program);
	add_id_label(pprof, "pid", thread->pid);
	add_id_label(pprof, "tid", thread->tid);
	TRY_ALLOC(!sample->lacked_memory);
	protobuf_bytes(&pprof->buffer, PROFILE_SAMPLE, sample->bytes.items, sample->bytes.count);
	return NULL;
}

static void add_header(struct pprof *pprof, const char *view, const struct profile *profile)
{
	const struct model *model = pprof->model;
	struct protobuf *buffer = &pprof->buffer;

	protobuf_text(buffer, PROFILE_STRING, "");

	uint32_t name = string_id(pprof, view), unit = string_id(pprof, "nanoseconds");
	size_t type = protobuf_begin(buffer, PROFILE_SAMPLE_TYPE);

	protobuf_number(buffer, TYPE_NAME, name);
	protobuf_number(buffer, TYPE_UNIT, unit);
	protobuf_end(buffer, type);
	protobuf_number(buffer, PROFILE_TIME_NS, model->realtime_ns);
	protobuf_number(buffer, PROFILE_DURATION_NS,
			model->end_ns - MIN(model->start_ns, model->end_ns));
	if (model->quality.events_lost || model->quality.cut_short)
		protobuf_number(buffer, PROFILE_COMMENT,
				string_id(pprof, "The recording lost events or was cut short."));

	/* pprof takes the first mapping for the program. */
	for (size_t i = 0; i < profile->entries.count; i++) {
		uint32_t own = stack_skip(&model->stacks, profile_entry(profile, i)->stack,
					  FRAME_KERNEL | FRAME_RUNTIME | FRAME_CUT);

		if (own && mapping_id(pprof, stack_frame(&model->stacks, own)->module))
			break;
	}
}

static struct error *drain(struct pprof *pprof, int flush)
{
	uint8_t block[BLOCK_BYTES];

	TRY_ALLOC(!pprof->buffer.lacked_memory);
	pprof->gzip.next_in = pprof->buffer.bytes.items;
	pprof->gzip.avail_in = (uInt)pprof->buffer.bytes.count;
	do {
		pprof->gzip.next_out = block;
		pprof->gzip.avail_out = sizeof(block);
		if (deflate(&pprof->gzip, flush) == Z_STREAM_ERROR)
			return error_new("cannot compress the profile");
		TRY(export_write(pprof->out, block, sizeof(block) - pprof->gzip.avail_out));
	} while (!pprof->gzip.avail_out);
	pprof->buffer.bytes.count = 0;
	return NULL;
}

static void pprof_free(struct pprof *pprof)
{
	deflateEnd(&pprof->gzip);
	protobuf_free(&pprof->buffer);
	protobuf_free(&pprof->sample);
	strings_free(&pprof->texts);
	set_free(&pprof->strings);
	set_free(&pprof->binaries);
	set_free(&pprof->functions);
	set_free(&pprof->locations);
}

static struct error *write_pprof(const struct export_request *request, FILE *out)
{
	CLEANUP(profile_free) struct profile profile = EMPTY_PROFILE;
	CLEANUP(pprof_free)
	struct pprof pprof = {
		.model = request->model,
		.out = out,
		.strings = SET_OF(const char *),
		.functions = SET_OF(struct function),
		.locations = SET_OF(struct location),
	};

	progress_begin(request->progress, "summing stacks", 0);
	TRY(request->view->profile(request->model, &request->options, &profile));
	TRY(binaries_list(request->model, &pprof.binaries));
	TRY_ALLOC(deflateInit2(&pprof.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			       MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK);
	add_header(&pprof, request->view->name, &profile);
	progress_begin(request->progress, "writing stacks", profile.entries.count);
	for (size_t i = 0; i < profile.entries.count; i++) {
		TRY(add_sample(&pprof, profile_entry(&profile, i)));
		if (pprof.buffer.bytes.count >= BLOCK_BYTES)
			TRY(drain(&pprof, Z_NO_FLUSH));
		progress_step(request->progress);
	}
	return drain(&pprof, Z_FINISH);
}

const struct format pprof_format = {
	.name = "pprof",
	.summary = "one stack profile, for pprof and speedscope",
	.write = write_pprof,
	.is_binary = true,
};
