#include "symbols/imports.h"

#include "base/text.h"
#include "symbols/x86.h"

enum {
	SLOTS_MAX = 1 << 20,
	RELOCATIONS_MAX = 16 << 20,
	RELOCATIONS_PER_READ = 1024,
	STUB_BYTES = 16,
	SHORT_STUB_BYTES = 8,
};

static const char *relocation_name(const struct imports *imports, const Elf64_Rela *relocation)
{
	switch (ELF64_R_TYPE(relocation->r_info)) {
	case R_X86_64_JUMP_SLOT:
	case R_X86_64_GLOB_DAT:
		return symbol_table_name(&imports->functions->dynamic,
					 ELF64_R_SYM(relocation->r_info));
	case R_X86_64_IRELATIVE:
		/* The resolver bears the name of the function that it picks a version of. */
		return functions_covering(imports->functions, (uint64_t)relocation->r_addend);
	default:
		return NULL;
	}
}

static void read_relocations(struct imports *imports, uint64_t offset, size_t total)
{
	Elf64_Rela batch[RELOCATIONS_PER_READ];

	for (size_t done = 0; done < total; done += COUNT_OF(batch)) {
		size_t count = MIN(total - done, COUNT_OF(batch));

		if (!elf_file_read(imports->sections->file, offset + done * sizeof(*batch), batch,
				   count * sizeof(*batch)))
			return;
		for (size_t i = 0; i < count && imports->names_by_slot.count < SLOTS_MAX; i++) {
			const char *name = relocation_name(imports, &batch[i]);

			if (name)
				map_put(&imports->names_by_slot, batch[i].r_offset,
					(uintptr_t)name);
		}
	}
}

static void load(struct imports *imports)
{
	const struct elf_file *file = imports->sections->file;
	size_t budget = RELOCATIONS_MAX;

	imports->is_loaded = true;
	if (file->header.e_machine != EM_X86_64 || file->word_bytes != 8)
		return;
	for (size_t i = 0; i < imports->sections->headers.count; i++) {
		const Elf64_Shdr *section = &imports->sections->headers.items[i];
		size_t count = MIN(section->sh_size / sizeof(Elf64_Rela), budget);

		if (section->sh_type != SHT_RELA || !(section->sh_flags & SHF_ALLOC))
			continue;
		read_relocations(imports, section->sh_offset, count);
		budget -= count;
	}
}

static const char *name_in_slot(struct imports *imports, uint64_t slot)
{
	if (!imports->is_loaded)
		load(imports);
	return map_get_pointer(&imports->names_by_slot, slot);
}

static const Elf64_Shdr *plt_around(const struct sections *sections, uint64_t address)
{
	for (size_t i = 0; i < sections->headers.count; i++) {
		const Elf64_Shdr *section = &sections->headers.items[i];

		if (!(section->sh_flags & SHF_EXECINSTR) ||
		    address - section->sh_addr >= section->sh_size)
			continue;

		const char *name = section_name(sections, section);

		return text_starts_with(name, ".plt") || text_equal(name, ".iplt") ? section : NULL;
	}
	return NULL;
}

static const char *stub_at(struct imports *imports, uint64_t address)
{
	uint64_t slot;

	return x86_is_stub(imports->sections->file, address, &slot) ? name_in_slot(imports, slot) :
								      NULL;
}

const char *imports_stub_around(struct imports *imports, uint64_t address)
{
	const Elf64_Shdr *plt = plt_around(imports->sections, address);

	if (!plt)
		return NULL;

	/* Linkers do not all state an entry's size, so try the nearer start first. */
	uint64_t within = address - plt->sh_addr;
	const char *name = stub_at(imports, address - within % SHORT_STUB_BYTES);

	if (name || plt->sh_entsize == SHORT_STUB_BYTES)
		return name;
	return stub_at(imports, address - within % STUB_BYTES);
}

const char *imports_called_before(struct imports *imports, uint64_t return_address)
{
	struct call call = x86_call_before(imports->sections->file, return_address);

	if (call.kind == CALL_THROUGH_SLOT)
		return name_in_slot(imports, call.target);
	if (call.kind == CALL_DIRECT && plt_around(imports->sections, call.target))
		return stub_at(imports, call.target);
	return NULL;
}

void imports_free(struct imports *imports)
{
	map_free(&imports->names_by_slot);
}
