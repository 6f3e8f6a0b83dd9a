#include "collect/functions/exits.h"

#include <Zydis/Zydis.h>
#include <asm/ptrace.h>

enum {
	PROBES_MAX = 256,
	/* Every call of a function that is followed pays for its probes, whoever makes it. */
	FOLLOWED_MAX = 8,
	FUNCTION_BYTES_MAX = 4 << 20,
	LOCK_PREFIX = 0xf0,
};

struct branch {
	uint64_t address, goal;
	bool is_conditional;
};

struct sweep {
	struct function_code *code;
	Elf *elf;
	size_t ranges_max;
	uint64_t entry;
	bool is_loop;
	ARRAY(struct branch) branches;
};

static bool range_holds(struct code_range range, uint64_t address)
{
	return address - range.address < range.size_bytes;
}

bool function_code_holds(const struct function_code *code, uint64_t address)
{
	array_for_each(range, &code->ranges)
		if (range_holds(*range, address))
			return true;
	return false;
}

static struct error *unreadable(uint64_t address)
{
	return error_hint(error_new("the code at %#llx cannot be read for certain, "
				    "so a probe could damage it",
				    (unsigned long long)address),
			  "name a function that calls it");
}

static struct error *file_offset(Elf *elf, struct code_range range, uint64_t *out)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		uint64_t within = range.address - segment.p_vaddr;

		*out = segment.p_offset + within;
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
		    within < segment.p_filesz && range.size_bytes <= segment.p_filesz - within)
			return NULL;
	}
	return unreadable(range.address);
}

static struct error *add_probe(struct sweep *sweep, struct function_probe probe)
{
	array_for_each(known, &sweep->code->probes) {
		if (known->address != probe.address)
			continue;
		known->is_entry |= probe.is_entry;
		known->is_loop |= probe.is_loop;
		if (probe.exit) {
			known->exit = probe.exit;
			known->jump = probe.jump;
		}
		return NULL;
	}
	if (sweep->code->probes.count == PROBES_MAX)
		return error_hint(error_new("it needs over %d probes", PROBES_MAX),
				  "name its caller or, of overloads, one's mangled name");
	TRY(file_offset(sweep->elf, (struct code_range){ probe.address, 1 }, &probe.offset));
	TRY_ALLOC(array_push(&sweep->code->probes, probe));
	return NULL;
}

static uint16_t register_number(ZydisRegister name)
{
#define AT(member) (offsetof(struct pt_regs, member) / sizeof(long) + 1)
	static const uint8_t numbers[] = { AT(rax), AT(rcx), AT(rdx), AT(rbx), AT(rsp), AT(rbp),
					   AT(rsi), AT(rdi), AT(r8),  AT(r9),  AT(r10), AT(r11),
					   AT(r12), AT(r13), AT(r14), AT(r15) };
#undef AT
	return name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15 ?
		       numbers[name - ZYDIS_REGISTER_RAX] :
		       0;
}

static struct function_probe indirect_jump(uint64_t address, const ZydisDecodedOperand *goal)
{
	struct function_probe probe = { .address = address, .exit = EXIT_INDIRECT };

	if (goal->type == ZYDIS_OPERAND_TYPE_REGISTER)
		probe.jump.base = register_number(goal->reg.value);
	else if (goal->mem.base == ZYDIS_REGISTER_RIP)
		probe.exit = EXIT_JUMP;
	else
		probe.jump = (struct jump_operand){ .displacement = (int32_t)goal->mem.disp.value,
						    .base = register_number(goal->mem.base),
						    .index = register_number(goal->mem.index),
						    .scale = goal->mem.scale,
						    .is_in_memory = true };
	return probe;
}

static struct error *note_instruction(struct sweep *sweep, uint64_t address,
				      const ZydisDecodedInstruction *instruction,
				      const ZydisDecodedOperand *first)
{
	bool is_conditional = instruction->meta.category == ZYDIS_CATEGORY_COND_BR;

	if (instruction->mnemonic == ZYDIS_MNEMONIC_RET)
		return add_probe(sweep, (struct function_probe){ address, .exit = EXIT_RETURN });
	if (!is_conditional && instruction->mnemonic != ZYDIS_MNEMONIC_JMP)
		return NULL;
	if (first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		uint64_t goal = address + instruction->length + first->imm.value.u;

		TRY_ALLOC(array_push(&sweep->branches,
				     (struct branch){ address, goal, is_conditional }));
		return NULL;
	}
	/* Only a switch is marked `notrack`, and the kernel cannot probe that prefix. */
	if (instruction->attributes & ZYDIS_ATTRIB_HAS_NOTRACK)
		return NULL;
	return add_probe(sweep, indirect_jump(address, first));
}

/* The function that holds `address`, or an empty range. */
static struct code_range function_at(Elf *elf, uint64_t address)
{
	GElf_Shdr header;
	GElf_Sym symbol;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;

		Elf_Data *table = elf_getdata(section, NULL);

		for (int i = 0; table && gelf_getsym(table, i, &symbol); i++) {
			struct code_range range = { symbol.st_value, symbol.st_size };

			if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
			    symbol.st_shndx != SHN_UNDEF && range_holds(range, address))
				return range;
		}
	}
	return (struct code_range){ 0 };
}

static struct error *follow(struct sweep *sweep, const struct branch *branch)
{
	struct function_code *code = sweep->code;

	if (function_code_holds(code, branch->goal))
		return NULL;
	if (code->ranges.count < sweep->ranges_max) {
		struct code_range next = function_at(sweep->elf, branch->goal);

		if (next.size_bytes) {
			TRY_ALLOC(array_push(&code->ranges, next));
			return NULL;
		}
	}
	/* A probe on a conditional jump would also fire when it is not taken. */
	return add_probe(sweep, (struct function_probe){ branch->is_conditional ? branch->goal :
										  branch->address,
							 .exit = EXIT_JUMP });
}

/*
 * A breakpoint in data or inside an instruction would change what the program does. So all of the
 * range must decode, and each jump within it must land on an instruction.
 */
static struct error *sweep_range(struct sweep *sweep, struct code_range range)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction instruction;
	ZydisDecoder decoder;
	uint64_t offset = 0;

	if (!range.size_bytes || range.size_bytes > FUNCTION_BYTES_MAX)
		return unreadable(range.address);
	TRY(file_offset(sweep->elf, range, &offset));

	Elf_Data *data =
		elf_getdata_rawchunk(sweep->elf, (int64_t)offset, range.size_bytes, ELF_T_BYTE);
	AUTO_FREE bool *is_start = calloc(range.size_bytes + 1, sizeof(bool));

	TRY_ALLOC(is_start);
	if (!data)
		return unreadable(range.address);
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	sweep->branches.count = 0;
	for (uint64_t at = 0; at < range.size_bytes; at += instruction.length) {
		const uint8_t *bytes = (const uint8_t *)data->d_buf + at;

		if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, range.size_bytes - at,
						       &instruction, operands)))
			return unreadable(range.address + at);
		is_start[at] = true;
		/* glibc jumps over this prefix while a process has one thread. */
		is_start[at + 1] = *bytes == LOCK_PREFIX;
		TRY(note_instruction(sweep, range.address + at, &instruction, operands));
	}
	array_for_each(branch, &sweep->branches) {
		if (range_holds(range, branch->goal) && !is_start[branch->goal - range.address])
			return unreadable(branch->goal);
		sweep->is_loop |= branch->goal == sweep->entry;
		/* Compilers send what cannot happen to just past the end. */
		if (!branch->is_conditional || branch->goal != range.address + range.size_bytes ||
		    function_at(sweep->elf, branch->goal).size_bytes)
			TRY(follow(sweep, branch));
	}
	return NULL;
}

struct error *function_code_add(struct function_code *code, Elf *elf, struct code_range function)
{
	size_t next = code->ranges.count;
	struct sweep sweep = { code, elf, .ranges_max = next + 1 + FOLLOWED_MAX,
			       .entry = function.address };
	struct error *err = NULL;

	if (!function_code_holds(code, function.address))
		TRY_ALLOC(array_push(&code->ranges, function));
	while (!err && next < code->ranges.count)
		err = sweep_range(&sweep, code->ranges.items[next++]);
	array_free(&sweep.branches);
	TRY(err);
	return add_probe(&sweep, (struct function_probe){ function.address, .is_entry = true,
							  .is_loop = sweep.is_loop });
}

void function_code_free(struct function_code *code)
{
	array_free(&code->probes);
	array_free(&code->ranges);
}
