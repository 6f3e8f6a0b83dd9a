#include "process.h"

#include "base/text.h"
#include "workshop.h"

#include <fcntl.h>

static const struct code_region *find_region(void *context, uint64_t address)
{
	struct process *process = context;

	for (size_t i = 0; i < process->mapping_count; i++) {
		const struct code_region *region = &process->mappings[i].region;

		if (address >= region->start && address < region->end)
			return region;
	}
	return NULL;
}

static void add_mapping(struct process *process, char *line)
{
	struct mapping mapping = { 0 };
	struct code_region *region = &mapping.region;
	char *at;

	line[strcspn(line, "\n")] = '\0';
	region->start = strtoull(line, &at, 16);
	region->end = strtoull(at + 1, &at, 16);
	if (at[strlen(" rw")] != 'x' || find_region(process, region->start))
		return;

	uint64_t offset = strtoull(at + strlen(" rwxp"), &at, 16);
	const char *path = strchr(at, '/');

	if (path)
		mapping.binary = open_binary(path, -1);
	else if (text_ends_with(at, "[vdso]") && region->start > UINT32_MAX)
		assert_ok(binary_open_vdso(&mapping.binary));
	if (mapping.binary) {
		assert_true(binary_load_bias(mapping.binary, region->start, offset, &region->bias));
		assert_ok(unwind_table_new(mapping.binary, &region->table));
	}
	assert_true(process->mapping_count < MAPPINGS_MAX);
	process->mappings[process->mapping_count++] = mapping;
}

void process_read_mappings(struct process *process)
{
	char line[4096];

	snprintf(line, sizeof(line), "/proc/%d/maps", process->pid);

	AUTO_FCLOSE FILE *maps = fopen(line, "re");

	assert_non_null(maps);
	while (fgets(line, sizeof(line), maps))
		add_mapping(process, line);
}

struct process *process_open(pid_t pid)
{
	struct process *process = calloc(1, sizeof(*process));
	char path[64];

	if (!process)
		abort();
	snprintf(path, sizeof(path), "/proc/%d/mem", pid);
	process->pid = pid;
	process->memory_fd = open(path, O_RDONLY | O_CLOEXEC);
	assert_true(process->memory_fd >= 0);
	process->input = (struct unwind_input){ .registers = process->registers,
						.find_region = find_region,
						.context = process };
	process_read_mappings(process);
	return process;
}

void process_free(struct process *process)
{
	for (size_t i = 0; i < process->mapping_count; i++) {
		unwind_table_free(process->mappings[i].region.table);
		binary_free(process->mappings[i].binary);
	}
	close(process->memory_fd);
	free(process);
}

void process_copy_stack(struct process *process, size_t which, uint64_t sp, size_t size)
{
	uint64_t start = sp - RED_ZONE_BYTES;
	ssize_t count = pread(process->memory_fd, process->copies[which], size, (off_t)start);

	process->input.memory[which] =
		(struct stack_memory){ start, process->copies[which], (size_t)MAX(count, 0) };
}

void process_take_context(struct process *process, const ucontext_t *context)
{
	static const int order[UNWIND_REGISTERS] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI,
						     REG_RDI, REG_RBP, REG_RSP, REG_R8,	 REG_R9,
						     REG_R10, REG_R11, REG_R12, REG_R13, REG_R14,
						     REG_R15, REG_RIP };

	for (size_t i = 0; i < UNWIND_REGISTERS; i++)
		process->registers[i] = (uint64_t)context->uc_mcontext.gregs[order[i]];
	process_copy_stack(process, 0, process->registers[UNWIND_SP], COPY_BYTES);
}

void process_unwind(struct process *process)
{
	process->count = unwind(&process->input, process->frames, FRAMES_MAX, &process->complete);
}
