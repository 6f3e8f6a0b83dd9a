/* Time and quantities: the clock, parsing what users type, and printing for people. */
#pragma once
#include "base/error.h"

#include <stdint.h>

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL

/* CLOCK_MONOTONIC, as this process's time namespace sees it. */
uint64_t monotonic_ns(void);

/* "250ms", "1.5s", "2m"; also ns, us, h and d. A bare number is seconds. */
struct error *parse_duration(const char *text, uint64_t *ns);

/* A decimal number from `least` to `most`. */
struct error *parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *value);

/* Returned by value, so that `format_duration(ns).text` can stand in a printf's arguments. */
struct short_text {
	char text[32];
};

struct short_text format_duration(uint64_t ns);		       /* "412 ms" */
struct short_text format_count(uint64_t count);		       /* "1,204" */
struct short_text format_size(uint64_t size_bytes);	       /* "1.5 MiB" */
struct short_text format_share(uint64_t part, uint64_t whole); /* "97%", "0.3%", "99.5%" */
