/* Which function an x86-64 PLT entry or call leads to, by the binary's dynamic relocations. */
#pragma once
#include "base/map.h"
#include "symbols/symtab.h"

/* Set the first two members, which must outlive it, and leave the rest zero. */
struct imports {
	const struct sections *sections;
	const struct functions *functions;
	bool is_loaded;
	struct map names_by_slot;
};

/* These give the name as the linker spells it, or NULL. */
const char *imports_stub_around(struct imports *imports, uint64_t address);
const char *imports_called_before(struct imports *imports, uint64_t return_address);

void imports_free(struct imports *imports);
