#include "symbols/demangle.h"

#include "base/cleanup.h"
#include "base/text.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

enum {
	MANGLED_MAX_BYTES = 4096,
	DEMANGLED_MAX_BYTES = 2048,
	EXPANDED_MAX_BYTES = 256 << 10,
	/* Each back reference at most doubles a name. */
	HARMLESS_REFERENCES_MAX = 12,
	/* A Rust binder with more base-62 digits than this declares thousands of lifetimes. */
	BINDER_DIGITS_MAX = 2,
};

/* The length without a final ".WORD", or the same length. */
static size_t without_word(const char *name, size_t length, const char *word)
{
	size_t size = strlen(word);

	return length > size && memcmp(name + length - size, word, size) == 0 ? length - size :
										length;
}

static size_t without_suffix(const char *name, size_t length)
{
	static const char *const numbered[] = { ".cold.",   ".part.",	     ".isra.",
						".llvm.",   ".constprop.",   ".lto_priv.",
						".__uniq.", ".specialized.", ".localalias." };
	size_t stem = length;

	while (stem && isdigit((unsigned char)name[stem - 1]))
		stem--;
	if (stem == length)
		return MIN(without_word(name, length, ".cold"),
			   without_word(name, length, ".localalias"));
	for (size_t i = 0; i < COUNT_OF(numbered); i++) {
		size_t shorter = without_word(name, stem, numbered[i]);

		if (shorter < stem)
			return shorter;
	}
	return length;
}

size_t symbol_plain_length(const char *name, size_t length)
{
	const char *version = memchr(name, '@', length);

	if (version && version != name)
		length = (size_t)(version - name);
	if (!memchr(name, '.', length))
		return length;
	for (size_t shorter; (shorter = without_suffix(name, length)) < length;)
		length = shorter;
	return length;
}

bool symbol_is_mangled(const char *name)
{
	return text_starts_with(name, "_Z") || text_starts_with(name, "_R");
}

struct output {
	char text[DEMANGLED_MAX_BYTES];
	size_t length; /* of all that was printed, which may be more than was kept */
	jmp_buf when_endless;
};

/* Back references let a short name expand without end, and libiberty has no way to be stopped. */
static void append(const char *text, size_t size, void *context)
{
	struct output *out = context;

	if (size && out->length < sizeof(out->text))
		memcpy(out->text + out->length, text, MIN(size, sizeof(out->text) - out->length));
	out->length += size;
	if (out->length > EXPANDED_MAX_BYTES)
		longjmp(out->when_endless, 1);
}

typedef int demangler(const char *name, int options, demangle_callbackref print, void *context);

static bool run(demangler *demangle, const char *name, struct output *out)
{
	static const char ellipsis[] = "...";

	out->length = 0;
	if (setjmp(out->when_endless))
		return false;
	if (!demangle(name, DMGL_NO_OPTS, append, out))
		return false;
	if (out->length < sizeof(out->text))
		out->text[out->length] = '\0';
	else
		memcpy(out->text + sizeof(out->text) - sizeof(ellipsis), ellipsis,
		       sizeof(ellipsis));
	return out->length > 0;
}

/*
 * libiberty searches the whole of a C++ pack expansion before it prints any, so append() cannot
 * stop it. With each one changed to a plain qualifier or operator, the same walk prints as it goes.
 */
static bool has_endless_pack(const char *name, struct output *scratch)
{
	static const char swaps[][2][3] = { { "Dp", "VK" }, { "sp", "ng" }, { "sZ", "ng" } };
	char changed[MANGLED_MAX_BYTES + 1];
	size_t references = 0;

	for (const char *at = name; (at = strchr(at, 'S')); at++)
		references++;
	if (references <= HARMLESS_REFERENCES_MAX)
		return false;
	snprintf(changed, sizeof(changed), "%s", name);
	for (size_t i = 0; i < COUNT_OF(swaps); i++)
		for (char *at = changed; (at = strstr(at, swaps[i][0]));)
			at = mempcpy(at, swaps[i][1], 2);
	return !text_equal(name, changed) && !run(cplus_demangle_v3_callback, changed, scratch);
}

/*
 * libiberty counts through a binder's lifetimes even where it prints nothing. What looks like a
 * huge binder is usually part of a hash or a word: if so, the name still parses with it changed.
 */
static bool has_huge_binder(const char *name, struct output *scratch)
{
	char changed[MANGLED_MAX_BYTES + 1];
	bool is_suspect = false;

	snprintf(changed, sizeof(changed), "%s", name);
	for (char *at = changed + 1; (at = strchr(at, 'G')); at++) {
		size_t digits = 0;

		while (isalnum((unsigned char)at[1 + digits]))
			digits++;
		if ((at[-1] == 'F' || at[-1] == 'D') && digits > BINDER_DIGITS_MAX) {
			*at = 'g';
			is_suspect = true;
		}
	}
	return is_suspect && !run(rust_demangle_callback, changed, scratch);
}

static bool demangle(const char *name, struct output *out)
{
	if (text_starts_with(name, "_R"))
		return !has_huge_binder(name, out) && run(rust_demangle_callback, name, out);
	/* Rust's legacy names are valid C++ names too, so Rust goes first. */
	return run(rust_demangle_callback, name, out) ||
	       (!has_endless_pack(name, out) && run(cplus_demangle_v3_callback, name, out));
}

const char *symbol_display_name(struct strings *pool, const char *name)
{
	static const char glibc_internal[] = "__GI_";
	char plain[MANGLED_MAX_BYTES + 1];
	struct output out;

	if (text_starts_with(name, glibc_internal) && name[strlen(glibc_internal)])
		name += strlen(glibc_internal);

	size_t length = symbol_plain_length(name, strnlen(name, MANGLED_MAX_BYTES));

	memcpy(plain, name, length);
	plain[length] = '\0';
	if (symbol_is_mangled(plain) && demangle(plain, &out))
		return strings_add(pool, out.text);
	return strings_add(pool, plain);
}
