#include "symbols/x86.h"

#include "base/bytes.h"

enum {
	CALL_RELATIVE = 0xe8,
	CALL_OR_JUMP = 0xff,
	CALL_MAX_BYTES = 7, /* without prefixes */
	MODRM_CALL_THROUGH_SLOT = 0x15,
	PROLOGUE_DISTANCE_MAX_BYTES = 16 << 10,
};

/* The length of `call r/m`, or 0 if `code` is something else. */
static size_t indirect_call_bytes(const uint8_t *code, size_t size)
{
	static const uint8_t displacement_bytes[] = { 0, 1, 4, 0 };
	unsigned int mode = code[1] >> 6, operation = code[1] >> 3 & 7, base = code[1] & 7;
	bool has_index = mode != 3 && base == 4;

	if (code[0] != CALL_OR_JUMP || operation != 2 || (has_index && size < 3))
		return 0;
	if (has_index)
		base = code[2] & 7;
	return 2U + has_index + (mode == 0 && base == 5 ? 4U : displacement_bytes[mode]);
}

static uint64_t displacement(const uint8_t *code)
{
	int32_t value;

	memcpy(&value, code, sizeof(value));
	return (uint64_t)value;
}

struct call x86_call_before(const struct elf_file *file, uint64_t address)
{
	uint8_t code[CALL_MAX_BYTES];
	size_t size = elf_file_code_before(file, address, code, sizeof(code));
	const uint8_t *end = code + size;

	if (size >= 5) {
		uint64_t target = address + displacement(end - 4);

		if (end[-5] == CALL_RELATIVE && elf_file_segment(file, target, PF_X))
			return (struct call){ CALL_DIRECT, target };
		if (size >= 6 && end[-6] == CALL_OR_JUMP && end[-5] == MODRM_CALL_THROUGH_SLOT &&
		    file->header.e_machine == EM_X86_64)
			return (struct call){ CALL_THROUGH_SLOT, target };
	}
	for (size_t length = 2; length <= size; length++)
		if (indirect_call_bytes(end - length, length) == length)
			return (struct call){ CALL_INDIRECT };
	return (struct call){ CALL_NONE };
}

static bool skip(struct bytes *in, const char *code)
{
	size_t size = strlen(code);

	return bytes_left(in) >= size && memcmp(in->at, code, size) == 0 && bytes_take(in, size);
}

bool x86_is_stub(const struct elf_file *file, uint64_t address, uint64_t *slot)
{
	uint8_t code[24];
	struct bytes in = bytes_of(code, elf_file_code_at(file, address, code, sizeof(code)));

	if (file->header.e_machine == EM_386) {
		/* The slot may depend on a register, so it is not given. */
		*slot = 0;
		skip(&in, "\xf3\x0f\x1e\xfb");			       /* endbr32 */
		return skip(&in, "\xff\x25") || skip(&in, "\xff\xa3"); /* jmp *N, jmp *N(%ebx) */
	}
	skip(&in, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	if (skip(&in, "\x41\xbb"))     /* mold's mov $index, %r11d */
		bytes_take(&in, 4);
	skip(&in, "\xf2");	    /* bnd */
	if (!skip(&in, "\xff\x25")) /* jmp *N(%rip) */
		return false;

	const uint8_t *operand = bytes_take(&in, 4);

	if (operand)
		*slot = address + (uint64_t)(in.at - code) + displacement(operand);
	return operand != NULL;
}

bool x86_sets_frame_pointer(const struct elf_file *file, uint64_t start, uint64_t end)
{
	uint8_t code[PROLOGUE_DISTANCE_MAX_BYTES];
	size_t size = elf_file_code_before(file, end, code, MIN(end - start, sizeof(code)));
	/* mov %rsp, %rbp has two encodings, and i386 has them without the prefix. */
	size_t from = file->header.e_machine == EM_386;

	return memmem(code, size, &"\x48\x89\xe5"[from], 3 - from) ||
	       memmem(code, size, &"\x48\x8b\xec"[from], 3 - from);
}

bool x86_is_signal_return(const struct elf_file *file, uint64_t address)
{
	static const uint8_t number_and_syscall[] = { 15, 0, 0, 0, 0x0f, 0x05 };
	uint8_t code[9];
	struct bytes in = bytes_of(code, elf_file_code_at(file, address, code, sizeof(code)));

	/* mov to %rax or to %eax */
	if (file->header.e_machine != EM_X86_64 ||
	    !(skip(&in, "\x48\xc7\xc0") || skip(&in, "\xb8")))
		return false;

	const void *rest = bytes_take(&in, sizeof(number_and_syscall));

	return rest && memcmp(rest, number_and_syscall, sizeof(number_and_syscall)) == 0;
}
