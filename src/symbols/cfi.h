/* A binary's call frame information: which functions it describes, and libdw's row for each
 * address. */
#pragma once
#include "symbols/image.h"
#include "symbols/ranges.h"

#include <elfutils/libdw.h>

struct cfi_section {
	bool is_loaded;
	struct image image;
	struct ranges functions; /* the values are the addresses of the FDEs */
	Dwarf *dwarf;		 /* for .debug_frame, and then the owner of `rows` */
	Dwarf_CFI *rows;
};

/* Set `file` and leave the rest zero. Each section is loaded when it is first needed. */
struct cfi {
	const struct elf_file *file;
	struct cfi_section eh_frame, debug_frame;
};

/* The function around `address`, or NULL. */
const struct range *cfi_function(struct cfi *cfi, uint64_t address);

/* For an address in no function, the end of the last one before it. */
uint64_t cfi_gap_start(struct cfi *cfi, uint64_t address);

/* The caller frees it. NULL if there is none. */
Dwarf_Frame *cfi_row(struct cfi *cfi, uint64_t address);

void cfi_free(struct cfi *cfi);
