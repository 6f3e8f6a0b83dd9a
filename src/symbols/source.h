/* Files, lines and inlined functions, from DWARF. */
#pragma once
#include "base/intern.h"
#include "symbols/names.h"
#include "symbols/sections.h"

struct source;

/* Copies what it needs. `shared` is dwz's file, or NULL. NULL if there is no usable DWARF. */
struct source *source_open(const struct sections *sections, const struct sections *shared);
void source_free(struct source *source);

/* Fills the places and their count. The texts belong to `source` or to `pool`. */
void source_lookup(struct source *source, uint64_t address, struct strings *pool,
		   struct address_names *out);
