/* What a recorder would know of a process, learnt from /proc: this one, or a traced child. */
#pragma once
#include "symbols/unwind.h"
#include "unit.h"

#include <ucontext.h>

enum {
	MAPPINGS_MAX = 64,
	FRAMES_MAX = 1024,
	COPY_BYTES = 256 << 10,
	RED_ZONE_BYTES = 128,
};

struct mapping {
	struct code_region region;
	struct binary *binary;
};

struct process {
	pid_t pid;
	int memory_fd;
	struct mapping mappings[MAPPINGS_MAX];
	size_t mapping_count;

	uint64_t registers[UNWIND_REGISTERS];
	uint8_t copies[2][COPY_BYTES];
	struct unwind_input input;

	struct unwound_frame frames[FRAMES_MAX];
	size_t count;
	bool complete;
};

struct process *process_open(pid_t pid);
void process_free(struct process *process);
DEFINE_AUTO(process, process_free)

/* Adds the executable mappings that are new. */
void process_read_mappings(struct process *process);

/* Fills `input.memory[which]`, from the red zone up. */
void process_copy_stack(struct process *process, size_t which, uint64_t sp, size_t size);

/* Takes the registers, and the stack that they point at. */
void process_take_context(struct process *process, const ucontext_t *context);

void process_unwind(struct process *process);
