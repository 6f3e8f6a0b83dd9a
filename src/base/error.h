/*
 * Errors that say what was being done and, where there is one, what to do next.
 * A function that can fail returns NULL on success, or an error that its caller owns.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

struct error {
	char *message;
	char *hint; /* the next step, or NULL */
	int code;   /* an errno value, or 0 */
};

NEVER_NULL PRINTF_LIKE(1) struct error *error_new(const char *format, ...);

/* Appends the text of errno, or of `code`, to the message. */
NEVER_NULL PRINTF_LIKE(1) struct error *error_from_errno(const char *format, ...);
NEVER_NULL PRINTF_LIKE(2) struct error *error_from_code(int code, const char *format, ...);

/* Needs no memory itself. */
NEVER_NULL struct error *error_no_memory(void);

/* Puts "CONTEXT: " before the message, and returns `err`. */
NEVER_NULL PRINTF_LIKE(2) struct error *error_wrap(struct error *err, const char *format, ...);

/* Sets the next step, such as "try: sudo wallpath ...", and returns `err`. */
NEVER_NULL PRINTF_LIKE(2) struct error *error_hint(struct error *err, const char *format, ...);

void error_free(struct error *err);

/* For a failure that has a fallback: frees the error and says whether there was one. */
static inline bool failed(struct error *err)
{
	if (!err)
		return false;
	error_free(err);
	return true;
}

/* Keeps the earlier of two outcomes that failed, for work that must go on after a failure. */
static inline struct error *error_first(struct error *earlier, struct error *later)
{
	if (!earlier)
		return later;
	error_free(later);
	return earlier;
}

/* Passes a failure on to the caller. */
#define TRY(call)                                  \
	do {                                       \
		struct error *try_error_ = (call); \
		if (try_error_)                    \
			return try_error_;         \
	} while (0)

/* The static analyzer does not read `returns_nonnull`, and would go on as if nothing had failed. */
static inline struct error *out_of_memory(void)
{
	struct error *err = error_no_memory();

	if (!(uintptr_t)err)
		__builtin_unreachable();
	return err;
}

/* Fails with "out of memory" unless `allocated` is true or a pointer. */
#define TRY_ALLOC(allocated)                    \
	do {                                    \
		if (!(allocated))               \
			return out_of_memory(); \
	} while (0)
