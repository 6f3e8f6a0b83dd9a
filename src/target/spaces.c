#include "target/spaces.h"

#include "base/bytes.h"
#include "target/proc.h"

#include <limits.h>
#include <sys/sysmacros.h>

/* Unmapping is not reported, so a process that keeps generating code is read afresh at this many.
 */
enum {
	MAPPINGS_MAX = 1 << 17
};

static void clear(struct space *space)
{
	array_for_each(mapping, &space->mappings)
		mapping->module->users--;
	space->mappings.count = 0;
}

/* The program has ended, or been replaced. */
static void end_program(struct spaces *spaces, struct space *space)
{
	struct jit *jit = take_pointer(&space->jit);

	clear(space);
	interpreter_end(&space->interpreter, spaces->pythons_fd, space->pid);
	if (jit && !array_push(&spaces->ended_jits, jit))
		jit_free(jit);
}

/* The first mapping that ends after the address. */
static size_t first_after(const struct space *space, uint64_t address)
{
	return array_lower_bound(&space->mappings, region.end, address + 1);
}

const struct mapping *space_find(const struct space *space, uint64_t address)
{
	size_t index = first_after(space, address);

	if (index == space->mappings.count || space->mappings.items[index].region.start > address)
		return NULL;
	return &space->mappings.items[index];
}

/* A new mapping replaces whatever it covers, and leaves the ends of its neighbours. */
static struct error *overlay(struct space *space, struct mapping added)
{
	TRY_ALLOC(array_reserve(&space->mappings, space->mappings.count + 2));

	struct mapping *items = space->mappings.items, pieces[3];
	size_t first = first_after(space, added.region.start), last = first, count = 0;

	while (last < space->mappings.count && items[last].region.start < added.region.end)
		items[last++].module->users--;
	if (first < last && items[first].region.start < added.region.start) {
		pieces[count] = items[first];
		pieces[count++].region.end = added.region.start;
	}
	pieces[count++] = added;
	if (first < last && items[last - 1].region.end > added.region.end) {
		pieces[count] = items[last - 1];
		pieces[count++].region.start = added.region.end;
	}
	memmove(items + first + count, items + last,
		(space->mappings.count - last) * sizeof(*items));
	for (size_t i = 0; i < count; i++) {
		items[first + i] = pieces[i];
		pieces[i].module->users++;
	}
	space->mappings.count += count - (last - first);
	space->is_stale |= space->mappings.count > MAPPINGS_MAX;
	return NULL;
}

static struct error *add_mapping(struct spaces *spaces, struct space *space,
				 struct mapping_report *report)
{
	struct mapping mapping = { .region = { .start = report->start, .end = report->end } };

	if (report->start >= report->end)
		return NULL;
	memcpy(report->owners + 1, space->ancestors, sizeof(space->ancestors));
	TRY(modules_get(&spaces->modules, report, &mapping.module));

	const struct module *module = mapping.module;

	if (module->binary &&
	    binary_load_bias(module->binary, report->start, report->offset, &mapping.region.bias))
		mapping.region.table = module->table;
	else if (module->kind == MODULE_FILE)
		mapping.region.bias = report->start - report->offset;
	if (mapping.region.table && module->cpython.layout)
		spaces->lost +=
			!interpreter_start(&space->interpreter, spaces->pythons_fd, space->pid,
					   &module->cpython, mapping.region.bias);
	return overlay(space, mapping);
}

/* "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH". False unless it is executable. */
static bool parse_maps_line(char *line, struct mapping_report *report)
{
	char *at;

	line[strcspn(line, "\n")] = '\0';
	report->start = strtoull(line, &at, 16);
	if (*at != '-')
		return false;
	report->end = strtoull(at + 1, &at, 16);
	if (strnlen(at, 6) < 6 || at[3] != 'x')
		return false;
	report->offset = strtoull(at + 5, &at, 16);

	unsigned long major = strtoul(at, &at, 16);
	unsigned long minor = strtoul(at + (*at == ':'), &at, 16);

	report->device = makedev(major, minor);
	report->inode = strtoull(at, &at, 10);
	report->path = at + strspn(at, " ");
	return true;
}

struct error *spaces_refresh(struct spaces *spaces, struct space *space, pid_t tid)
{
	char line[PATH_MAX + 256];
	pid_t owner = proc_number(tid) ? tid : space->pid;

	snprintf(line, sizeof(line), "/proc/%d/maps", proc_number(owner));

	AUTO_FCLOSE FILE *maps = fopen(line, "re");

	/* If the process has gone, no mappings are better than ones that may be wrong. */
	clear(space);
	space->is_stale = false;
	while (maps && fgets(line, sizeof(line), maps)) {
		struct mapping_report report = { .owners = { owner } };

		if (parse_maps_line(line, &report))
			TRY(add_mapping(spaces, space, &report));
	}
	return NULL;
}

static struct error *apply_mmap(struct spaces *spaces, struct space *space, struct bytes *in,
				bool has_build_id)
{
	struct mapping_report report = { .owners = { space->pid }, .start = bytes_number(in, 8) };

	report.end = report.start + bytes_number(in, 8);
	report.offset = bytes_number(in, 8);

	struct bytes identity = bytes_of(bytes_take(in, 24), 24);

	bytes_take(in, 8); /* protection and flags */
	report.path = (const char *)in->at;
	if (in->overrun || !memchr(in->at, '\0', bytes_left(in)))
		return NULL;
	if (has_build_id) {
		report.build_id.size = MIN(identity.at[0], BUILD_ID_MAX_BYTES);
		memcpy(report.build_id.bytes, identity.at + 4, report.build_id.size);
	} else {
		uint64_t major = bytes_number(&identity, 4), minor = bytes_number(&identity, 4);

		report.device = makedev(major, minor);
		report.inode = bytes_number(&identity, 8);
	}
	return add_mapping(spaces, space, &report);
}

struct error *spaces_apply(struct spaces *spaces, const struct perf_event_header *record)
{
	struct bytes in = bytes_of(record + 1, record->size - sizeof(*record));
	uint32_t pid = (uint32_t)bytes_number(&in, 8);

	if (record->type == PERF_RECORD_LOST) {
		spaces->lost += bytes_number(&in, 8);
		map_for_each(slot, &spaces->by_pid)
			((struct space *)slot->pointer)->is_stale = true;
		return NULL;
	}

	struct space *space = map_get_pointer(&spaces->by_pid, pid);

	if (space && record->type == PERF_RECORD_COMM &&
	    record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		end_program(spaces, space);
		space->is_stale = false;
	}
	if (space && record->type == PERF_RECORD_MMAP2 && !space->is_stale)
		return apply_mmap(spaces, space, &in,
				  record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID);
	return NULL;
}

struct error *spaces_fork(struct spaces *spaces, struct space *parent, pid_t pid,
			  struct space **out)
{
	AUTO_FREE struct space *space = calloc(1, sizeof(*space));

	TRY_ALLOC(space && map_put_pointer(&spaces->by_pid, (uint64_t)pid, space));
	*space = (struct space){ .pid = pid, .users = 1, .is_stale = !parent || parent->is_stale };
	*out = take_pointer(&space);
	if (!parent)
		return NULL;
	if (parent->interpreter.cpython.layout)
		spaces->lost += !interpreter_start(&(*out)->interpreter, spaces->pythons_fd, pid,
						   &parent->interpreter.cpython, 0);
	(*out)->ancestors[0] = parent->pid;
	memcpy((*out)->ancestors + 1, parent->ancestors, sizeof(parent->ancestors) - sizeof(pid_t));
	array_for_each(mapping, &parent->mappings) {
		TRY_ALLOC(array_push(&(*out)->mappings, *mapping));
		mapping->module->users++;
	}
	return NULL;
}

struct error *spaces_join(struct spaces *spaces, pid_t pid, struct space **out)
{
	*out = map_get_pointer(&spaces->by_pid, (uint64_t)pid);
	if (!*out)
		return spaces_fork(spaces, NULL, pid, out);
	(*out)->users++;
	return NULL;
}

void spaces_leave(struct spaces *spaces, struct space *space)
{
	if (--space->users)
		return;
	if (map_get_pointer(&spaces->by_pid, (uint64_t)space->pid) == space)
		map_remove(&spaces->by_pid, (uint64_t)space->pid);
	end_program(spaces, space);
	array_free(&space->mappings);
	free(space);
}

void spaces_free(struct spaces *spaces)
{
	array_for_each(jit, &spaces->ended_jits)
		jit_free(*jit);
	array_free(&spaces->ended_jits);
	map_free(&spaces->by_pid);
	modules_free(&spaces->modules);
}
