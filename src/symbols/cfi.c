#include "symbols/cfi.h"

#include "symbols/cfi_scan.h"

#include <dwarf.h>

enum {
	CFI_MAX_BYTES = 128 << 20
};

/* For a file without section headers. The scan stops at the terminator that ends .eh_frame. */
static bool find_by_segment(const struct elf_file *file, uint64_t *address, struct extent *extent)
{
	for (size_t i = 0; i < file->segments.count; i++) {
		const Elf64_Phdr *segment = &file->segments.items[i];
		uint8_t start[12];
		struct cfi_bytes header = { file, start, sizeof(start), segment->p_vaddr };
		struct bytes in = bytes_of(start + 4, sizeof(start) - 4);

		if (segment->p_type != PT_GNU_EH_FRAME ||
		    !elf_file_read(file, segment->p_offset, start, sizeof(start)))
			continue;
		*address = cfi_read_pointer(&header, &in, start[1]);

		const Elf64_Phdr *load = elf_file_segment(file, *address, 0);

		if (!load || in.overrun)
			return false;

		uint64_t within = *address - load->p_vaddr;

		*extent = (struct extent){ .offset = load->p_offset + within,
					   .size = MIN(load->p_filesz - within, CFI_MAX_BYTES) };
		return true;
	}
	return false;
}

/*
 * Without a search table libdw parses every FDE up to the one it wants. A static binary has none,
 * and a file's own could point at bytes that the scan did not screen.
 */
static bool add_search_table(struct cfi_section *section, uint64_t eh_frame_address)
{
	const uint8_t format[] = { 1, DW_EH_PE_udata8, DW_EH_PE_udata8, DW_EH_PE_udata8 };
	const uint64_t head[] = { eh_frame_address, section->functions.list.count };
	uint8_t *at = image_add(&section->image, ".eh_frame_hdr", 0,
				sizeof(format) + sizeof(head) + head[1] * 2 * sizeof(uint64_t));

	if (!at)
		return false;
	at = mempcpy(at, format, sizeof(format));
	at = mempcpy(at, head, sizeof(head));
	array_for_each(function, &section->functions.list) {
		at = mempcpy(at, &function->start, sizeof(uint64_t));
		at = mempcpy(at, &function->value, sizeof(uint64_t));
	}
	return true;
}

static void open_rows(struct cfi_section *section, const struct cfi_bytes *bytes)
{
	/* libdw wants the search table to come first, and its size is known only after the scan. */
	if (bytes->is_eh_frame) {
		if (!add_search_table(section, bytes->address))
			return;

		struct image_section *added = section->image.sections.items, first = added[0];

		added[0] = added[1];
		added[1] = first;
	}

	Elf *elf = image_open(&section->image, bytes->file);

	if (elf && bytes->is_eh_frame) {
		section->rows = dwarf_getcfi_elf(elf);
	} else if (elf) {
		section->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
		section->rows = dwarf_getcfi(section->dwarf);
	}
}

static void load(struct cfi_section *section, const struct elf_file *file, bool is_eh_frame)
{
	const char *name = is_eh_frame ? ".eh_frame" : ".debug_frame";
	struct cfi_bytes bytes = { .file = file, .is_eh_frame = is_eh_frame };
	CLEANUP(sections_free) struct sections sections;
	struct extent extent;

	section->is_loaded = true;
	sections_read(file, &sections);

	const Elf64_Shdr *header = section_named(&sections, name);

	if (section_extent(&sections, header, &extent))
		bytes.address = header->sh_addr;
	else if (!is_eh_frame || !find_by_segment(file, &bytes.address, &extent))
		return;
	if (extent.size > CFI_MAX_BYTES)
		return;
	bytes.size = extent.size;
	bytes.data = image_copy(&section->image, name, bytes.address, file, &extent);
	if (!bytes.data)
		return;
	cfi_scan(&bytes, &section->functions);
	if (section->functions.list.count)
		open_rows(section, &bytes);
}

static struct cfi_section *section_for(struct cfi *cfi, uint64_t address)
{
	if (!cfi->eh_frame.is_loaded)
		load(&cfi->eh_frame, cfi->file, true);
	if (ranges_find(&cfi->eh_frame.functions, address))
		return &cfi->eh_frame;
	if (!cfi->debug_frame.is_loaded)
		load(&cfi->debug_frame, cfi->file, false);
	return ranges_find(&cfi->debug_frame.functions, address) ? &cfi->debug_frame : NULL;
}

const struct range *cfi_function(struct cfi *cfi, uint64_t address)
{
	const struct cfi_section *section = section_for(cfi, address);

	return section ? ranges_find(&section->functions, address) : NULL;
}

uint64_t cfi_gap_start(struct cfi *cfi, uint64_t address)
{
	const struct range *function = cfi_function(cfi, address);

	if (function)
		return function->start;
	return MAX(ranges_gap_start(&cfi->eh_frame.functions, address),
		   ranges_gap_start(&cfi->debug_frame.functions, address));
}

Dwarf_Frame *cfi_row(struct cfi *cfi, uint64_t address)
{
	const struct cfi_section *section = section_for(cfi, address);
	Dwarf_Frame *row;

	if (!section || !section->rows || dwarf_cfi_addrframe(section->rows, address, &row) != 0)
		return NULL;
	return row;
}

static void free_section(struct cfi_section *section)
{
	if (section->dwarf)
		dwarf_end(section->dwarf);
	else if (section->rows)
		dwarf_cfi_end(section->rows);
	image_free(&section->image);
	ranges_free(&section->functions);
}

void cfi_free(struct cfi *cfi)
{
	free_section(&cfi->eh_frame);
	free_section(&cfi->debug_frame);
}
