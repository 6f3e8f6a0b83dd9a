/* Undoes what editors, shells and terminals do to a file of text. */
#include "base/units.h"
#include "model/perf_stat/row.h"

#include <iconv.h>
#include <sys/stat.h>

enum {
	BLOCK_BYTES = 1 << 16
};

static struct error *too_large(void)
{
	return error_hint(error_new("it is larger than %s", format_size(IMPORT_BYTES_MAX).text),
			  "split it");
}

static struct error *read_whole(FILE *file, char **text, size_t *size)
{
	AUTO_ARRAY ARRAY(char) bytes = { 0 };
	struct stat status;

	if (fstat(fileno(file), &status) == 0 && status.st_size > IMPORT_BYTES_MAX)
		return too_large();
	do {
		TRY_ALLOC(array_reserve(&bytes, bytes.count + BLOCK_BYTES + 1));
		bytes.count += fread(bytes.items + bytes.count, 1, BLOCK_BYTES, file);
		if (ferror(file))
			return error_from_errno("cannot read it");
		if (bytes.count > IMPORT_BYTES_MAX)
			return too_large();
	} while (!feof(file));
	*size = bytes.count;
	*text = take_pointer(&bytes.items);
	return NULL;
}

static struct error *convert_utf16(char **text, size_t *size)
{
	size_t room = *size * 2, left = room;
	AUTO_FREE char *converted = malloc(room + 1);
	char *from = *text, *to = converted;

	TRY_ALLOC(converted);

	iconv_t converter = iconv_open("UTF-8", "UTF-16");

	if (converter == (iconv_t)-1)
		return error_from_errno("cannot convert it from UTF-16");

	size_t outcome = iconv(converter, &from, size, &to, &left);

	iconv_close(converter);
	if (outcome == (size_t)-1)
		return error_new("it begins as UTF-16, but is not");
	free(*text);
	*text = take_pointer(&converted);
	*size = room - left;
	return NULL;
}

struct error *read_clean_text(FILE *file, char **out)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;

	TRY(read_whole(file, &text, &size));
	TRY_ALLOC(text);
	if (size >= 2 && (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2)))
		TRY(convert_utf16(&text, &size));
	if (memchr(text, '\0', size))
		return error_hint(error_new("it is not text"),
				  "give the file that `perf stat -o FILE` wrote");
	text[size] = '\0';

	char *to = text;

	for (const char *at = text; *at;) {
		if (take_word(&at, "\ufeff") || take_word(&at, "\x1a"))
			continue;
		if (take_word(&at, "\x1b[")) {
			at += strspn(at, "0123456789;");
			at += !!isalpha((unsigned char)*at);
		} else if (*at == '\r') {
			size_t returns = strspn(at, "\r");

			at += at[returns] == '\n' ? returns + 1 : returns;
			*to++ = '\n';
		} else {
			*to++ = *at++;
		}
	}
	*to = '\0';
	*out = take_pointer(&text);
	return NULL;
}
