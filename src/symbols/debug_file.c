#include "symbols/debug_file.h"

#include "base/bytes.h"
#include "base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <zlib.h>

#define DEBUG_FOLDER "/usr/lib/debug"
#define CHECKSUMMED_MAX_BYTES (2ULL << 30)

struct search {
	int root_fd;
	struct build_id build_id;
	bool has_checksum;
	uint32_t checksum;
};

/* The kernel's own files look regular, yet reading one can block or act on a device. */
static bool is_stored_file(int fd)
{
	struct stat status;
	struct statfs system;

	return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
	       status.st_size >= (off_t)sizeof(Elf64_Ehdr) && fstatfs(fd, &system) == 0 &&
	       system.f_type != PROC_SUPER_MAGIC && system.f_type != SYSFS_MAGIC &&
	       system.f_type != DEBUGFS_MAGIC && system.f_type != TRACEFS_MAGIC;
}

/* The traced process chooses the path, so nothing is really opened until it has been examined. */
static int open_stored_file(int root_fd, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	AUTO_CLOSE int handle = root_fd < 0 ?
					open(path, O_PATH | O_CLOEXEC) :
					(int)syscall(SYS_openat2, root_fd, path, &how, sizeof(how));
	char link[64];

	if (handle < 0 || !is_stored_file(handle))
		return -1;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);
	return open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static bool has_checksum(const struct elf_file *file, uint32_t wanted)
{
	uint8_t block[32 << 10];
	uLong checksum = 0;

	if (file->size > CHECKSUMMED_MAX_BYTES)
		return false;
	for (uint64_t offset = 0; offset < file->size; offset += sizeof(block)) {
		size_t size = MIN(file->size - offset, sizeof(block));

		if (!elf_file_read(file, offset, block, size))
			return false;
		checksum = crc32_z(checksum, block, size);
	}
	return checksum == wanted;
}

static bool matches(const struct search *search, const struct elf_file *file)
{
	if (search->build_id.size && file->build_id.size)
		return memcmp(&search->build_id, &file->build_id, sizeof(file->build_id)) == 0;
	return search->has_checksum && has_checksum(file, search->checksum);
}

static struct debug_file *try_in_root(const struct search *search, int root_fd, const char *path)
{
	AUTO_CLOSE int fd = open_stored_file(root_fd, path);
	AUTO(debug_file) *debug = fd < 0 ? NULL : calloc(1, sizeof(*debug));

	if (!debug || failed(elf_file_open(take_fd(&fd), &debug->file)))
		return NULL;
	sections_read(&debug->file, &debug->sections);
	/* dwz's files have no segments. */
	array_for_each(section, &debug->sections.headers)
		if (section->sh_type == SHT_NOTE)
			elf_file_read_notes(&debug->file, section->sh_offset, section->sh_size,
					    section->sh_addralign);
	debug->path = strdup(path);
	/* A link can name the stripped binary itself, whose build id matches too. */
	if (!debug->path || !(section_named(&debug->sections, ".debug_info") ||
			      section_named(&debug->sections, ".debug_str") ||
			      section_of_type(&debug->sections, SHT_SYMTAB)))
		return NULL;
	return matches(search, &debug->file) ? take_pointer(&debug) : NULL;
}

static PRINTF_LIKE(2) struct debug_file *try_path(const struct search *search, const char *format,
						  ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	int length = vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	if (length < 0 || (size_t)length >= sizeof(path) || path[0] != '/')
		return NULL;

	struct debug_file *debug = try_in_root(search, -1, path);

	return debug || search->root_fd < 0 ? debug : try_in_root(search, search->root_fd, path);
}

static struct debug_file *try_build_id(const struct search *search)
{
	char digits[2 * BUILD_ID_MAX_BYTES + 1];

	if (search->build_id.size < 2)
		return NULL;
	for (size_t i = 0; i < search->build_id.size; i++)
		snprintf(digits + 2 * i, 3, "%02x", search->build_id.bytes[i]);
	return try_path(search, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", digits, digits + 2);
}

/* With the final slash. */
static int folder_length(const char *path)
{
	return (int)(path_basename(path) - path);
}

struct debug_file *debug_file_find(const struct binary *binary, const struct sections *own)
{
	static const struct {
		const char *before, *after;
	} places[] = { { "", "" }, { "", ".debug/" }, { DEBUG_FOLDER, "" } };
	struct search search = { binary->root_fd, binary->file.build_id };
	struct debug_file *debug = try_build_id(&search);
	const Elf64_Shdr *link = section_named(own, ".gnu_debuglink");
	AUTO_FREE char *name = debug ? NULL : section_load(own, link);

	if (!name || strchr(name, '/'))
		return debug;

	struct bytes in = bytes_of(name, link->sh_size);

	bytes_take(&in, roundup(strlen(name) + 1, 4));
	search.checksum = (uint32_t)bytes_number(&in, 4);
	search.has_checksum = !in.overrun;
	for (size_t i = 0; i < COUNT_OF(places) && !debug; i++)
		debug = try_path(&search, "%s%.*s%s%s", places[i].before,
				 folder_length(binary->path), binary->path, places[i].after, name);
	return debug;
}

struct debug_file *debug_file_find_shared(const struct binary *binary,
					  const struct sections *sections, const char *path)
{
	const Elf64_Shdr *link = section_named(sections, ".gnu_debugaltlink");
	AUTO_FREE char *name = section_load(sections, link);
	struct search search = { binary->root_fd };

	if (!name)
		return NULL;

	size_t name_bytes = strlen(name) + 1;

	if (name_bytes >= link->sh_size || link->sh_size - name_bytes > BUILD_ID_MAX_BYTES)
		return NULL;
	search.build_id.size = (uint8_t)(link->sh_size - name_bytes);
	memcpy(search.build_id.bytes, name + name_bytes, search.build_id.size);

	struct debug_file *debug = try_build_id(&search);

	if (debug)
		return debug;
	return try_path(&search, "%.*s%s", name[0] == '/' ? 0 : folder_length(path), path, name);
}

void debug_file_free(struct debug_file *debug)
{
	if (!debug)
		return;
	sections_free(&debug->sections);
	elf_file_close(&debug->file);
	free(debug->path);
	free(debug);
}
