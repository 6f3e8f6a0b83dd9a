/* What the capture side and the reading side agree on about perf counters. */
#pragma once
#include <ctype.h>
#include <stdbool.h>
#include <string.h>

/* Recordings store these numbers. */
enum counter_status {
	COUNTER_NOT_COUNTED = 0,
	COUNTER_OK = 1,
	COUNTER_NOT_SUPPORTED = 2,
};

static inline const char *counter_status_name(enum counter_status status)
{
	if (status == COUNTER_OK)
		return "ok";
	return status == COUNTER_NOT_SUPPORTED ? "not_supported" : "not_counted";
}

static inline bool is_counter_modifiers(const char *text)
{
	return *text && !text[strspn(text, "ukhgipdeUKHGIPDE")];
}

/* Lower case, with _ for -. The modifier H (host) stays, since h is the hypervisor. */
static inline void normalise_counter_name(char *name)
{
	for (char *at = name; *at; at++) {
		const char *tail = at;

		while (*at == 'H' && tail > name && !strchr(":/", tail[-1]))
			tail--;
		if (*at == '-')
			*at = '_';
		else if (*at != 'H' || tail == name || !is_counter_modifiers(tail))
			*at = (char)tolower((unsigned char)*at);
	}
}
