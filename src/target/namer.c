#include "target/namer.h"

#include "base/array.h"
#include "base/intern.h"
#include "symbols/demangle.h"
#include "target/abi.h"

#include <bpf/bpf.h>
#include <pthread.h>

enum {
	JOBS_MAX = 1 << 20,
	NAMES_REMEMBERED = 1 << 17,
	NAME_MAX_BYTES = 4096,
};

struct job {
	struct binary *binary;
	uint64_t address;
	uint32_t frame;
	bool retires;
};

struct jobs {
	ARRAY(struct job) list;
};

struct answer {
	char *function, *file, *callee;
	uint32_t frame, line;
};

struct answers {
	ARRAY(struct answer) list;
};

struct namer {
	pthread_t thread;

	/* Shared, under the lock. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct jobs jobs;
	struct answers answers;
	bool is_busy, must_stop, lacked_memory;

	/* The naming thread's. */
	int kernel_program_fd;
	struct map tables; /* by binary */

	/* The capture loop's. */
	struct strings names;
	struct map name_ids;
	uint64_t last_name_id;
};

static char *copy_name(const char *text)
{
	return text ? strndup(text, NAME_MAX_BYTES) : NULL;
}

static void post(struct namer *namer, uint32_t frame, const struct address_names *names)
{
	pthread_mutex_lock(&namer->lock);
	for (size_t i = 0; i < MAX(names->count, (size_t) !!names->callee); i++) {
		struct source_place place =
			i < names->count ? names->places[i] : (struct source_place){ 0 };

		if (!array_push(&namer->answers.list,
				(struct answer){
					.function = copy_name(place.function),
					.file = copy_name(place.file),
					.callee = copy_name(i ? NULL : names->callee),
					.frame = frame,
					.line = place.line,
				}))
			namer->lacked_memory = true;
	}
	pthread_mutex_unlock(&namer->lock);
}

static struct name_table *table_of(struct namer *namer, const struct binary *binary)
{
	struct name_table *table = map_get_pointer(&namer->tables, (uintptr_t)binary);

	if (table || failed(name_table_new(binary, &table)))
		return table;
	if (map_put_pointer(&namer->tables, (uintptr_t)binary, table))
		return table;
	name_table_free(table);
	return NULL;
}

static void retire(struct namer *namer, struct binary *binary)
{
	struct name_table *table = map_get_pointer(&namer->tables, (uintptr_t)binary);

	if (table)
		name_table_free(table);
	map_remove(&namer->tables, (uintptr_t)binary);
	binary_free(binary);
}

/* The answer is "NAME", "NAME [MODULE]" or, for no name, the address. */
static const char *ask_kernel(const struct namer *namer, struct kernel_name *query)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = query, .ctx_size_in = sizeof(*query));
	char *text = query->text;

	if (bpf_prog_test_run_opts(namer->kernel_program_fd, &run) || !*text ||
	    strncmp(text, "0x", 2) == 0)
		return NULL;
	text[symbol_plain_length(text, strcspn(text, " "))] = '\0';
	return text;
}

static void name_frame(struct namer *namer, const struct job *job)
{
	struct address_names names = { 0 };
	struct kernel_name query = { job->address };
	struct name_table *table = job->binary ? table_of(namer, job->binary) : NULL;

	if (table) {
		name_table_lookup(table, job->address, &names);
	} else if (!job->binary) {
		names.places[0].function = ask_kernel(namer, &query);
		names.count = !!names.places[0].function;
	}
	post(namer, job->frame, &names);
}

/* Swaps the empty batch for the waiting jobs. False once there will be no more. */
static bool next_batch(struct namer *namer, struct jobs *batch)
{
	struct jobs empty = *batch;

	empty.list.count = 0;
	pthread_mutex_lock(&namer->lock);
	namer->is_busy = false;
	pthread_cond_broadcast(&namer->changed);
	while (!namer->jobs.list.count && !namer->must_stop)
		pthread_cond_wait(&namer->changed, &namer->lock);
	*batch = namer->jobs;
	namer->jobs = empty;
	namer->is_busy = true;
	pthread_mutex_unlock(&namer->lock);
	return batch->list.count;
}

static void *work(void *argument)
{
	struct namer *namer = argument;
	struct jobs batch = { 0 };

	while (next_batch(namer, &batch))
		array_for_each(job, &batch.list) {
			if (job->retires)
				retire(namer, job->binary);
			else
				name_frame(namer, job);
		}
	array_free(&batch.list);
	return NULL;
}

struct error *namer_start(int kernel_program_fd, struct namer **out)
{
	AUTO_FREE struct namer *namer = malloc(sizeof(*namer));

	TRY_ALLOC(namer);
	*namer = (struct namer){ .kernel_program_fd = kernel_program_fd,
				 .lock = PTHREAD_MUTEX_INITIALIZER,
				 .changed = PTHREAD_COND_INITIALIZER };

	int code = pthread_create(&namer->thread, NULL, work, namer);

	if (code)
		return error_from_code(code, "cannot start a thread to name frames");
	pthread_setname_np(namer->thread, "wallpath-names");
	*out = take_pointer(&namer);
	return NULL;
}

/* The thread is woken by namer_collect(), once for many jobs. */
static bool add_job(struct namer *namer, struct job job)
{
	pthread_mutex_lock(&namer->lock);

	bool added = (job.retires || namer->jobs.list.count < JOBS_MAX) &&
		     array_push(&namer->jobs.list, job);

	pthread_mutex_unlock(&namer->lock);
	return added;
}

bool namer_ask(struct namer *namer, const struct binary *binary, uint32_t frame, uint64_t address)
{
	return add_job(namer, (struct job){ (struct binary *)binary, address, frame });
}

void namer_retire(struct namer *namer, struct binary *binary)
{
	add_job(namer, (struct job){ .binary = binary, .retires = true });
}

static struct error *define_name(struct namer *namer, struct event_sink *sink, uint64_t time_ns,
				 const char *text, uint64_t *id)
{
	if (!text)
		return NULL;
	if (namer->name_ids.count >= NAMES_REMEMBERED) {
		map_free(&namer->name_ids);
		strings_free(&namer->names);
	}
	text = strings_add(&namer->names, text);
	TRY_ALLOC(text);
	*id = map_get(&namer->name_ids, (uintptr_t)text);
	if (*id)
		return NULL;
	*id = ++namer->last_name_id;
	TRY_ALLOC(map_put(&namer->name_ids, (uintptr_t)text, *id));
	return EMIT(sink, name, time_ns, .id = *id, .text = wire_text_of(text));
}

struct error *namer_tell(struct namer *namer, struct event_sink *sink, uint64_t time_ns,
			 uint32_t frame, const struct source_place *place)
{
	struct event event = EVENT(symbol, time_ns, .frame = frame, .line = place->line);

	TRY(define_name(namer, sink, time_ns, place->function, &event.symbol.function));
	TRY(define_name(namer, sink, time_ns, place->file, &event.symbol.file));
	return sink->accept(sink, &event);
}

static void answers_free(struct answers *answers)
{
	array_for_each(answer, &answers->list) {
		free(answer->function);
		free(answer->file);
		free(answer->callee);
	}
	array_free(&answers->list);
}

struct error *namer_collect(struct namer *namer, struct event_sink *sink, uint64_t time_ns,
			    bool wait)
{
	pthread_mutex_lock(&namer->lock);
	if (namer->jobs.list.count)
		pthread_cond_broadcast(&namer->changed);
	while (wait && (namer->jobs.list.count || namer->is_busy))
		pthread_cond_wait(&namer->changed, &namer->lock);

	CLEANUP(answers_free) struct answers answers = namer->answers;
	bool lacked_memory = namer->lacked_memory;

	namer->answers = (struct answers){ 0 };
	pthread_mutex_unlock(&namer->lock);
	TRY_ALLOC(!lacked_memory);
	array_for_each(answer, &answers.list) {
		struct event event =
			EVENT(symbol, time_ns, .frame = answer->frame, .line = answer->line);

		TRY(define_name(namer, sink, time_ns, answer->function, &event.symbol.function));
		TRY(define_name(namer, sink, time_ns, answer->file, &event.symbol.file));
		TRY(define_name(namer, sink, time_ns, answer->callee, &event.symbol.callee));
		TRY(sink->accept(sink, &event));
	}
	return NULL;
}

void namer_free(struct namer *namer)
{
	pthread_mutex_lock(&namer->lock);
	namer->must_stop = true;
	pthread_cond_broadcast(&namer->changed);
	pthread_mutex_unlock(&namer->lock);
	pthread_join(namer->thread, NULL);
	array_free(&namer->jobs.list);
	answers_free(&namer->answers);
	map_free(&namer->tables);
	map_free(&namer->name_ids);
	strings_free(&namer->names);
	free(namer);
}
