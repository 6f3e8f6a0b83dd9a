#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct error no_memory = { .message = (char *)"out of memory", .code = ENOMEM };

struct error *error_no_memory(void)
{
	return (struct error *)&no_memory;
}

/* Returns "FORMATTED: SUFFIX", or NULL without memory. */
__attribute__((format(printf, 1, 0))) static char *compose(const char *format, va_list arguments,
							   const char *suffix)
{
	char *head, *whole;

	if (vasprintf(&head, format, arguments) < 0)
		return NULL;
	if (!suffix)
		return head;
	if (asprintf(&whole, "%s: %s", head, suffix) < 0)
		whole = NULL;
	free(head);
	return whole;
}

__attribute__((format(printf, 2, 0))) static struct error *create(int code, const char *format,
								  va_list arguments)
{
	char text[128];
	char *message =
		compose(format, arguments, code ? strerror_r(code, text, sizeof(text)) : NULL);
	struct error *err = message ? malloc(sizeof(*err)) : NULL;

	if (!err) {
		free(message);
		return error_no_memory();
	}
	*err = (struct error){ .message = message, .code = code };
	return err;
}

struct error *error_new(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	struct error *err = create(0, format, arguments);
	va_end(arguments);
	return err;
}

struct error *error_from_errno(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	struct error *err = create(errno, format, arguments);
	va_end(arguments);
	return err;
}

struct error *error_from_code(int code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	struct error *err = create(code, format, arguments);
	va_end(arguments);
	return err;
}

static void replace(char **text, char *better)
{
	if (!better)
		return;
	free(*text);
	*text = better;
}

struct error *error_wrap(struct error *err, const char *format, ...)
{
	va_list arguments;

	if (err == &no_memory)
		return err;
	va_start(arguments, format);
	replace(&err->message, compose(format, arguments, err->message));
	va_end(arguments);
	return err;
}

struct error *error_hint(struct error *err, const char *format, ...)
{
	va_list arguments;

	if (err == &no_memory)
		return err;
	va_start(arguments, format);
	replace(&err->hint, compose(format, arguments, NULL));
	va_end(arguments);
	return err;
}

void error_free(struct error *err)
{
	if (!err || err == &no_memory)
		return;
	free(err->message);
	free(err->hint);
	free(err);
}
