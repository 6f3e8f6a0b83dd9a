/* One pass over .eh_frame or .debug_frame, before libdw sees it. */
#pragma once
#include "base/bytes.h"
#include "symbols/elf_file.h"
#include "symbols/ranges.h"

struct cfi_bytes {
	const struct elf_file *file;
	uint8_t *data;
	size_t size;
	uint64_t address;
	bool is_eh_frame;
};

/*
 * Lists the functions, which libdw cannot do, with the address of each one's FDE. libdw allocates
 * for whatever register number and depth of saved states a program names, so this also spoils
 * programs that name absurd ones.
 */
void cfi_scan(const struct cfi_bytes *section, struct ranges *functions);

/* Reads a pointer in a DW_EH_PE encoding. Sets `overrun` for one that linkers do not write. */
uint64_t cfi_read_pointer(const struct cfi_bytes *section, struct bytes *in, uint8_t encoding);
