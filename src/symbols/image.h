/*
 * An ELF file made in memory from chosen sections. libdw is shown these and never the real file, so
 * it inflates nothing that we do not need, follows no link to another file, and reads nothing later
 * from a file that may have changed. A zeroed image is empty.
 */
#pragma once
#include "symbols/sections.h"

#include <libelf.h>

struct image_section {
	const char *name;
	uint64_t address, offset, size;
};

struct image {
	ARRAY(uint8_t) bytes;
	ARRAY(struct image_section) sections;
	Elf *elf;
};

/* Room for a section's contents, valid until the next addition. NULL if it is too large. */
uint8_t *image_add(struct image *image, const char *name, uint64_t address, uint64_t size);

/* The same, filled from a file. */
uint8_t *image_copy(struct image *image, const char *name, uint64_t address,
		    const struct elf_file *file, const struct extent *extent);

/* Ends the additions, and gives the image the class and machine of `like`. It owns the handle. */
Elf *image_open(struct image *image, const struct elf_file *like);

void image_free(struct image *image);
