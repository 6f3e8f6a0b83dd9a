/* Where the function that BINARY:SYMBOL names begins and ends. */
#pragma once
#include "collect/functions/exits.h"

#include <stdint.h>

enum {
	SPAN_FUNCTIONS_MAX = 32
};

struct function_list {
	const char *specs[SPAN_FUNCTIONS_MAX]; /* borrowed */
	size_t count;
};

/* Checks only the form. */
struct error *function_list_add(struct function_list *list, const char *spec);

/* The SYMBOL of a spec that the list took. */
const char *function_symbol(const char *spec);

struct function_site {
	int fd; /* the binary: probing it by this makes sure that it is the one that was checked */
	bool may_throw;		   /* the binary handles exceptions or panics */
	struct function_code code; /* overloads and static functions may share a name */
};

/* Refuses what cannot be probed safely. The caller frees `out`, even after a failure. */
struct error *function_site_find(const char *spec, struct function_site *out);
void function_site_free(struct function_site *site);
