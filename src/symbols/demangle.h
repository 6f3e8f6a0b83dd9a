/* Turns a linker's name for a function into the one that its author knows. */
#pragma once
#include "base/intern.h"

/* The length without a @VERSION, or the suffixes that compilers give to copies and pieces. */
size_t symbol_plain_length(const char *name, size_t length);

bool symbol_is_mangled(const char *name);

/* Plain, and demangled without parameters or hashes. The pool owns it. NULL without memory. */
const char *symbol_display_name(struct strings *pool, const char *name);
