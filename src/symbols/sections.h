/* An ELF file's section headers, and the contents of its sections. */
#pragma once
#include "symbols/elf_file.h"

struct sections {
	const struct elf_file *file;
	ARRAY(Elf64_Shdr) headers;
	char *names;
	size_t names_bytes;
};

/* Leaves the list empty if it is absent or damaged. The file must outlive it. */
void sections_read(const struct elf_file *file, struct sections *sections);
void sections_free(struct sections *sections);

const char *section_name(const struct sections *sections, const Elf64_Shdr *section);

/* These give NULL unless the section has contents. ".debug_x" finds ".zdebug_x" too. */
const Elf64_Shdr *section_named(const struct sections *sections, const char *name);
const Elf64_Shdr *section_of_type(const struct sections *sections, uint32_t type);
const Elf64_Shdr *section_linked(const struct sections *sections, const Elf64_Shdr *section);

/* As elf_file_load(), for a section that is not compressed. `section` may be NULL. */
void *section_load(const struct sections *sections, const Elf64_Shdr *section);

/* Where some contents lie in a file, and how they are stored. */
struct extent {
	uint64_t offset, stored_bytes;
	uint64_t size; /* once expanded */
	enum {
		STORED_PLAIN,
		STORED_ZLIB,
		STORED_ZSTD
	} storage;
};

bool section_extent(const struct sections *sections, const Elf64_Shdr *section, struct extent *out);

/* Fills `data` with the extent's `size` bytes. */
bool extent_read(const struct elf_file *file, const struct extent *extent, uint8_t *data);
