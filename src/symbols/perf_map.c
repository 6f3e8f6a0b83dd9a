#include "symbols/perf_map.h"

#include "base/text.h"

#include <ctype.h>

enum {
	BLOCK_BYTES = 4096,
	ENTRY_MAX_BYTES = 64 << 20,
	LINKS_MAX = 1 << 22,
	TEXTS_MAX_BYTES = 256 << 20,
	SEARCH_MAX = 1 << 14,
};

static bool take_number(char **at, uint64_t *value)
{
	if (!isxdigit((unsigned char)**at))
		return false;
	*value = strtoull(*at, at, 16);

	size_t spaces = strspn(*at, " \t");

	*at += spaces;
	return spaces;
}

/* Cuts ":NUMBER" off the end of a text. 0 if it does not end so. */
static uint32_t cut_number(char *text)
{
	char *colon = strrchr(text, ':');

	if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
		return 0;
	*colon = '\0';
	return (uint32_t)MIN(strtoull(colon + 1, NULL, 10), UINT32_MAX);
}

/* V8 writes "JS:*NAME FILE:LINE:COLUMN", where the mark tells which compiler made the code. */
static struct source_place parse_name(char *name)
{
	static const char *const tags[] = { "JS:", "LazyCompile:", "Function:", "Script:",
					    "Eval:" };
	struct source_place place = { .function = name };
	size_t tag = 0;

	while (tag < COUNT_OF(tags) && !text_starts_with(name, tags[tag]))
		tag++;
	if (tag == COUNT_OF(tags))
		return place;
	name += strlen(tags[tag]);
	name += strspn(name, "*~^+");

	/* Both a name ("get size") and a path may hold spaces. */
	char *space = strstr(name, " file://");

	space = space ? space : strstr(name, " /");
	space = space ? space : strrchr(name, ' ');

	uint32_t last = space ? cut_number(space) : 0;

	if (last) {
		uint32_t before = cut_number(space);

		/* Older versions give no column. */
		place.line = before ? before : last;
		place.file = space + 1 + (text_starts_with(space, " file://") ? 7 : 0);
		*space = '\0';
	}
	place.function = *name ? name : "(anonymous)";
	return place;
}

/* 0 if there is no room. */
static uint32_t add_text(struct perf_map *map, const char *text)
{
	size_t at = MAX(map->texts.count, 1), size = strlen(text) + 1;

	if (at + size > TEXTS_MAX_BYTES || !array_reserve(&map->texts, at + size))
		return 0;
	memcpy(map->texts.items + at, text, size);
	map->texts.count = at + size;
	return (uint32_t)at;
}

bool perf_map_add(struct perf_map *map, char *line)
{
	struct perf_map_entry entry = { 0 };

	line[strcspn(line, "\r\n")] = '\0';
	line += text_starts_with(line, "\xef\xbb\xbf") ? 3 : 0;
	if (!take_number(&line, &entry.start) || !take_number(&line, &entry.size) || !*line ||
	    !entry.size || entry.size > ENTRY_MAX_BYTES || entry.start > UINT64_MAX - entry.size)
		return true;

	struct source_place place = parse_name(line);

	entry.function = add_text(map, place.function);
	entry.file = place.file ? add_text(map, place.file) : 0;
	entry.line = place.line;
	if (!entry.function || !array_push(&map->entries, entry))
		return false;
	for (uint64_t block = entry.start / BLOCK_BYTES;
	     block <= (entry.start + entry.size - 1) / BLOCK_BYTES; block++) {
		struct perf_map_link link = { (uint32_t)map->entries.count,
					      (uint32_t)map_get(&map->newest, block) };

		if (map->links.count == LINKS_MAX || !array_push(&map->links, link) ||
		    !map_put(&map->newest, block, map->links.count))
			return false;
	}
	return true;
}

uint32_t perf_map_find(const struct perf_map *map, uint64_t address)
{
	uint64_t number = map_get(&map->newest, address / BLOCK_BYTES);

	for (int i = 0; number && i < SEARCH_MAX; i++) {
		const struct perf_map_link *link = &map->links.items[number - 1];
		const struct perf_map_entry *entry = &map->entries.items[link->entry - 1];

		if (address - entry->start < entry->size)
			return link->entry;
		number = link->older;
	}
	return 0;
}

struct source_place perf_map_place(const struct perf_map *map, uint32_t number)
{
	const struct perf_map_entry *entry = &map->entries.items[number - 1];

	return (struct source_place){ map->texts.items + entry->function,
				      entry->file ? map->texts.items + entry->file : NULL,
				      entry->line };
}

void perf_map_free(struct perf_map *map)
{
	array_free(&map->entries);
	array_free(&map->links);
	array_free(&map->texts);
	map_free(&map->newest);
}
