/* What every unit test includes. */
#pragma once
#include "base/cleanup.h"
#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define assert_ok(call)                                    \
	do {                                               \
		struct error *outcome_ = (call);           \
		if (outcome_) {                            \
			fail_msg("%s", outcome_->message); \
			abort();                           \
		}                                          \
	} while (0)

#define assert_fails_with(call, words)                                      \
	do {                                                                \
		struct error *outcome_ = (call);                            \
		if (!outcome_ || !strstr(outcome_->message, words))         \
			fail_msg("wanted '%s', got '%s'", words,            \
				 outcome_ ? outcome_->message : "success"); \
		error_free(outcome_);                                       \
	} while (0)

/* A seeded generator for property tests. The state must not be 0. */
static inline uint64_t next_random(uint64_t *state)
{
	*state ^= *state << 13;
	*state ^= *state >> 7;
	*state ^= *state << 17;
	return *state;
}
