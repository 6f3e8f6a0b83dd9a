#include "collect/functions/site.h"

#include "base/text.h"
#include "symbols/demangle.h"

#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <sys/stat.h>

#define LIBRARY_FOLDERS "/usr/local/lib:/usr/lib/x86_64-linux-gnu:/usr/lib64:/usr/lib"

/* The last colon that is not part of a C++ name's `::`. */
static const char *separator_of(const char *spec)
{
	const char *found = NULL;

	for (const char *at = spec; *at; at++)
		if (*at == ':' && at[1] != ':' && (at == spec || at[-1] != ':'))
			found = at;
	return found;
}

const char *function_symbol(const char *spec)
{
	return separator_of(spec) + 1;
}

struct error *function_list_add(struct function_list *list, const char *spec)
{
	const char *separator = separator_of(spec);

	if (!separator || separator == spec || !separator[1])
		return error_hint(error_new("'%s' is not BINARY:SYMBOL", spec),
				  "try: --span-function ./server:handle_request");
	for (size_t i = 0; i < list->count; i++)
		if (text_equal(list->specs[i], spec))
			return NULL;
	if (list->count == SPAN_FUNCTIONS_MAX)
		return error_new("at most %d functions can be spans", SPAN_FUNCTIONS_MAX);
	list->specs[list->count++] = spec;
	return NULL;
}

static int open_regular(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode) ?
		       open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) :
		       -1;
}

static int open_in(const char *folders, const char *name)
{
	char path[PATH_MAX];
	int fd = -1;

	for (const char *at = folders; fd < 0 && at && *at; at += strspn(at, ":")) {
		int length = (int)strcspn(at, ":");

		snprintf(path, sizeof(path), "%.*s/%s", length, at, name);
		fd = length ? open_regular(path) : -1;
		at += length;
	}
	return fd;
}

static int open_binary(const char *name)
{
	const char *const places[] = { ".", getenv("PATH"), getenv("LD_LIBRARY_PATH"),
				       LIBRARY_FOLDERS };
	int fd = -1;

	if (strchr(name, '/'))
		return open_regular(name);
	for (size_t i = 0; fd < 0 && i < COUNT_OF(places); i++)
		fd = open_in(places[i], name);
	return fd;
}

static bool has_section(Elf *elf, const char *part)
{
	GElf_Shdr header;
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header) ?
					   elf_strptr(elf, names, header.sh_name) :
					   NULL;

		if (name && strstr(name, part))
			return true;
	}
	return false;
}

/* A cold part is jumped to, and not called. */
static bool is_named(struct strings *pool, const char *name, const char *wanted)
{
	const char *last_word = strrchr(wanted, ':') ? strrchr(wanted, ':') + 1 : wanted;

	if (strstr(name, ".cold") || strstr(name, ".part."))
		return false;
	if (text_equal(name, wanted))
		return true;
	/* Demangling every name of a large program would take seconds. */
	if (!strpbrk(wanted, "<~ ") && !strstr(wanted, "operator") && !strstr(name, last_word))
		return false;

	const char *shown = symbol_display_name(pool, name);

	return shown && text_equal(shown, wanted);
}

static struct error *search_table(Elf *elf, Elf_Scn *section, const GElf_Shdr *header,
				  const char *wanted, struct function_site *site)
{
	CLEANUP(strings_free) struct strings pool = { 0 };
	Elf_Data *table = elf_getdata(section, NULL);
	GElf_Ehdr file;
	GElf_Sym symbol;

	for (int i = 0; table && gelf_getsym(table, i, &symbol); i++) {
		const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
		int type = GELF_ST_TYPE(symbol.st_info);

		if (!name || symbol.st_shndx == SHN_UNDEF ||
		    (type != STT_FUNC && type != STT_GNU_IFUNC) || !is_named(&pool, name, wanted))
			continue;
		if (type == STT_GNU_IFUNC)
			return error_hint(
				error_new("the loader chooses its code, so it has no one address"),
				"name a function that calls it");
		if (gelf_getehdr(elf, &file) && symbol.st_value == file.e_entry)
			return error_hint(error_new("it is the entry point, which nothing calls"),
					  "name a function that returns, such as main");
		TRY(function_code_add(&site->code, elf,
				      (struct code_range){ symbol.st_value, symbol.st_size }));
	}
	return NULL;
}

static struct error *search(Elf *elf, const char *binary, const char *wanted,
			    struct function_site *site)
{
	GElf_Ehdr file;
	GElf_Shdr header;

	if (!elf || !gelf_getehdr(elf, &file) || file.e_machine != EM_X86_64)
		return error_hint(error_new("%s is not an x86-64 program or library", binary),
				  "for a script, name a function of its interpreter");
	site->may_throw = has_section(elf, ".gcc_except_table");
	if (has_section(elf, ".go.buildinfo") || has_section(elf, ".gopclntab") ||
	    has_section(elf, ".note.go.buildid"))
		return error_hint(
			error_new("%s is a Go program, whose calls move between stacks and threads",
				  binary),
			"record it without --span-function");
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) &&
		    (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
			TRY(search_table(elf, section, &header, wanted, site));
	if (site->code.probes.count)
		return NULL;
	return error_hint(error_new("%s defines no function '%s'", binary, wanted),
			  "it may be inlined, stripped or in a library: `nm -C` lists the names");
}

struct error *function_site_find(const char *spec, struct function_site *out)
{
	AUTO_FREE char *binary = strndup(spec, (size_t)(separator_of(spec) - spec));

	*out = (struct function_site){ .fd = binary ? open_binary(binary) : -1 };
	TRY_ALLOC(binary);
	if (out->fd < 0)
		return error_hint(error_new("there is no readable file %s", binary),
				  "give its path; in a container, that is /proc/PID/root/PATH");
	elf_version(EV_CURRENT);

	Elf *elf = elf_begin(out->fd, ELF_C_READ, NULL);
	struct error *err = search(elf, binary, function_symbol(spec), out);

	elf_end(elf);
	return err;
}

void function_site_free(struct function_site *site)
{
	close_fd(&site->fd);
	function_code_free(&site->code);
}
