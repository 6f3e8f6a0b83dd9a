#include "target/python.h"

#include <bpf/bpf.h>

bool interpreter_start(struct interpreter *interpreter, int map_fd, pid_t pid,
		       const struct cpython *cpython, uint64_t bias)
{
	struct python_process process = { cpython->runtime + bias, cpython->code_type + bias,
					  *cpython->layout };

	if (interpreter->cpython.runtime == process.runtime)
		return true;
	map_free(&interpreter->threads);
	*interpreter = (struct interpreter){ *cpython };
	interpreter->cpython.runtime += bias;
	interpreter->cpython.code_type += bias;
	interpreter->cpython.evaluator_start += bias;
	interpreter->cpython.evaluator_end += bias;
	return !bpf_map_update_elem(map_fd, &pid, &process, BPF_ANY);
}

void interpreter_end(struct interpreter *interpreter, int map_fd, pid_t pid)
{
	/* BPF may have copied an entry from a parent that had just ceased to run Python. */
	bpf_map_delete_elem(map_fd, &pid);
	map_free(&interpreter->threads);
	*interpreter = (struct interpreter){ 0 };
}

struct error *interpreter_observe(struct interpreter *interpreter, struct event_sink *sink,
				  const struct python_header *header, uint32_t thread,
				  uint64_t time_ns)
{
	if (!header->gil)
		return NULL;
	/* Threads that have ended stay in the map, and live ones soon enter it again. */
	if (interpreter->threads.count > 2UL * PYTHON_THREADS_MAX)
		map_free(&interpreter->threads);
	TRY_ALLOC(map_put(&interpreter->threads, header->self, thread));

	uint32_t holder =
		header->holder ? (uint32_t)map_get(&interpreter->threads, header->holder) : 0;

	if (header->gil == interpreter->gil && holder == interpreter->holder)
		return NULL;
	interpreter->gil = header->gil;
	interpreter->holder = holder;
	return EMIT(sink, gil, time_ns, .thread = thread, .address = header->gil,
		    .size = CPYTHON_GIL_BYTES, .holder = holder);
}
