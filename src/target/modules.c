#include "target/modules.h"

#include "base/text.h"
#include "target/proc.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* Modules that no process uses are kept up to this many, because a build runs the same ones again.
 */
enum {
	IDLE_MODULES_MAX = 256
};

static int locate_in_proc(pid_t number, const char *entry)
{
	char path[96];

	snprintf(path, sizeof(path), "/proc/%d/%s", number, entry);
	return open(path, O_PATH | O_CLOEXEC);
}

static int locate_under(int root_fd, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };

	return root_fd < 0 ? -1 : (int)syscall(SYS_openat2, root_fd, path, &how, sizeof(how));
}

/*
 * Opens what `location` (an O_PATH descriptor, which this closes) points to, if it is the file that
 * was mapped. The target chooses the path, so nothing but a regular file is ever really opened.
 */
static struct binary *open_if_same(int location, const struct mapping_report *report,
				   const char *path, int root_fd)
{
	AUTO_CLOSE int path_fd = location;
	const struct build_id *wanted = &report->build_id;
	struct binary *binary;
	struct stat status;
	char link[64];

	if (path_fd < 0 || fstat(path_fd, &status) || !S_ISREG(status.st_mode) ||
	    (!wanted->size && status.st_ino != report->inode))
		return NULL;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", path_fd);

	int fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0 || failed(binary_open(fd, path, root_fd, &binary)))
		return NULL;

	const struct build_id *found = binary_build_id(binary);

	if (!wanted->size ||
	    (found->size == wanted->size && !memcmp(found->bytes, wanted->bytes, found->size)))
		return binary;
	binary_free(binary);
	return NULL;
}

static struct binary *open_through_process(const struct mapping_report *report, const char *path)
{
	pid_t number = proc_number(report->owners[0]);
	AUTO_CLOSE int root_fd = locate_in_proc(number, "root");
	char entry[64];

	snprintf(entry, sizeof(entry), "map_files/%" PRIx64 "-%" PRIx64, report->start,
		 report->end);

	struct binary *binary = open_if_same(locate_in_proc(number, entry), report, path, root_fd);

	return binary ? binary : open_if_same(locate_in_proc(number, "exe"), report, path, root_fd);
}

/* A process that has ended may have left its root behind in an ancestor, or share ours. */
static struct binary *open_by_path(const struct mapping_report *report, const char *path)
{
	struct binary *binary = NULL;

	for (size_t i = 0; !binary && i <= COUNT_OF(report->owners); i++) {
		AUTO_CLOSE int root_fd =
			i < COUNT_OF(report->owners) ?
				locate_in_proc(proc_number(report->owners[i]), "root") :
				open("/", O_PATH | O_CLOEXEC);

		binary = open_if_same(locate_under(root_fd, path), report, path, root_fd);
	}
	return binary;
}

static struct binary *open_binary(const struct mapping_report *report, const char *path)
{
	struct binary *binary = NULL;

	/* A 32-bit process has a different vDSO, below 4 GiB. */
	if (text_equal(path, "[vdso]"))
		return report->start > UINT32_MAX && !failed(binary_open_vdso(&binary)) ? binary :
											  NULL;
	binary = open_through_process(report, path);
	return binary ? binary : open_by_path(report, path);
}

static void module_free(struct modules *modules, struct module *module)
{
	if (map_get_pointer(&modules->by_key, module->key) == module)
		map_remove(&modules->by_key, module->key);
	if (module->table)
		unwind_table_free(module->table);
	if (module->binary)
		namer_retire(modules->namer, module->binary);
	free(module->path);
	free(module);
}

static void sweep(struct modules *modules)
{
	size_t kept = 0;

	array_for_each(module, &modules->all) {
		if ((*module)->users)
			modules->all.items[kept++] = *module;
		else
			module_free(modules, *module);
	}
	modules->all.count = kept;
	modules->sweep_at = kept;
}

static struct error *add(struct modules *modules, struct module contents, struct module **out)
{
	struct module *module = malloc(sizeof(*module));

	if (modules->all.count >= modules->sweep_at + IDLE_MODULES_MAX)
		sweep(modules);
	if (!module || !array_push(&modules->all, module)) {
		if (contents.binary)
			binary_free(contents.binary);
		free(contents.path);
		free(module);
		return error_no_memory();
	}
	*module = contents;
	TRY_ALLOC(map_put_pointer(&modules->by_key, module->key, module));
	*out = module;
	if (module->binary)
		cpython_recognise(module->binary, &module->cpython);
	return module->binary ? unwind_table_new(module->binary, &module->table) : NULL;
}

static bool has_file(const char *path)
{
	return text_equal(path, "[vdso]") || (path[0] == '/' && path[1] != '/');
}

static uint64_t key_of(const struct mapping_report *report, const char *path)
{
	uint64_t key = hash_bytes(path, strlen(path));

	key = hash_mix(key, hash_bytes(report->build_id.bytes, report->build_id.size));
	key = hash_mix(key, text_equal(path, "[vdso]") && report->start <= UINT32_MAX);
	return hash_mix(hash_mix(key, report->device), report->inode);
}

struct error *modules_get(struct modules *modules, const struct mapping_report *report,
			  struct module **out)
{
	static const char deleted[] = " (deleted)";
	AUTO_FREE char *path = strdup(has_file(report->path) ? report->path : "[anonymous]");

	TRY_ALLOC(path);
	if (text_ends_with(path, deleted))
		path[strlen(path) - strlen(deleted)] = '\0';

	struct module fresh = {
		.key = key_of(report, path),
		.kind = has_file(path) ? MODULE_FILE : MODULE_ANONYMOUS,
	};
	struct module *known = map_get_pointer(&modules->by_key, fresh.key);

	*out = known;
	if (known && known->binary && !binary_has_changed(known->binary))
		return NULL;
	/* A file that one process left too soon to be opened may be reachable through the next. */
	if (fresh.kind == MODULE_FILE)
		fresh.binary = open_binary(report, path);
	if (known && !known->binary && !fresh.binary)
		return NULL;
	fresh.path = take_pointer(&path);
	return add(modules, fresh, out);
}

void modules_free(struct modules *modules)
{
	array_for_each(module, &modules->all)
		module_free(modules, *module);
	array_free(&modules->all);
	map_free(&modules->by_key);
}
