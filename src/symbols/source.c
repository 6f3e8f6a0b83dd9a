#include "symbols/source.h"

#include "symbols/demangle.h"
#include "symbols/image.h"
#include "symbols/ranges.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum {
	NESTING_MAX = 256,
	/* Sibling links in a crafted file can make a walk visit the same entries many times. */
	VISITS_MAX = 8 << 20,
	UNITS_MAX = 1 << 18,
};

struct debug_data {
	struct image image;
	Dwarf *dwarf;
};

struct unit {
	Dwarf_Die die;
	bool is_indexed;
	struct ranges functions; /* the values are the offsets of their entries */
};

struct source {
	struct debug_data own, shared;
	ARRAY(struct unit) units;
	struct ranges unit_ranges; /* the values index `units` */
};

static bool load(struct debug_data *data, const struct sections *sections)
{
	/* Not locations, macros or type units, which are large and name no code. */
	static const char *const needed[] = { ".debug_info",	 ".debug_abbrev",
					      ".debug_line",	 ".debug_str",
					      ".debug_line_str", ".debug_addr",
					      ".debug_ranges",	 ".debug_str_offsets",
					      ".debug_rnglists" };

	for (size_t i = 0; i < COUNT_OF(needed); i++) {
		struct extent extent;

		if (section_extent(sections, section_named(sections, needed[i]), &extent) &&
		    !image_copy(&data->image, needed[i], 0, sections->file, &extent))
			return false;
	}

	Elf *elf = image_open(&data->image, sections->file);

	data->dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
	return data->dwarf != NULL;
}

static bool add_ranges(struct ranges *ranges, Dwarf_Die *die, uint64_t value)
{
	Dwarf_Addr base, start, end;

	/* Linkers move discarded code to address 0 or 1, where it would cover what is real. */
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start > 1 && !ranges_add(ranges, start, end, value))
			return false;
	return true;
}

/* From the units themselves, since clang writes no .debug_aranges. */
static void index_units(struct source *source)
{
	struct unit unit = { 0 };
	Dwarf_CU *at = NULL;

	/* Asking for a unit's second entry would make libdw open the .dwo file that it names. */
	while (source->units.count < UNITS_MAX &&
	       dwarf_get_units(source->own.dwarf, at, &at, NULL, NULL, &unit.die, NULL) == 0)
		if (!array_push(&source->units, unit) ||
		    (unit.die.addr &&
		     !add_ranges(&source->unit_ranges, &unit.die, source->units.count - 1)))
			break;
	ranges_sort(&source->unit_ranges);
}

struct source *source_open(const struct sections *sections, const struct sections *shared)
{
	struct source *source = calloc(1, sizeof(*source));

	if (!source || !load(&source->own, sections)) {
		source_free(source);
		return NULL;
	}
	if (shared && load(&source->shared, shared))
		dwarf_setalt(source->own.dwarf, source->shared.dwarf);
	index_units(source);
	return source;
}

void source_free(struct source *source)
{
	if (!source)
		return;
	array_for_each(unit, &source->units)
		ranges_free(&unit->functions);
	array_free(&source->units);
	ranges_free(&source->unit_ranges);
	dwarf_end(source->own.dwarf);
	dwarf_end(source->shared.dwarf);
	image_free(&source->own.image);
	image_free(&source->shared.image);
	free(source);
}

/* Visits the entries below one, parents first. */
struct descent {
	Dwarf_Die path[NESTING_MAX];
	size_t depth, visits;
};

/* Moves to the current entry's first child if `enter`, or else past it. NULL at the end. */
static Dwarf_Die *descent_next(struct descent *descent, bool enter)
{
	Dwarf_Die *path = descent->path;

	if (++descent->visits > VISITS_MAX)
		return NULL;
	if (enter && descent->depth + 1 < NESTING_MAX &&
	    dwarf_child(&path[descent->depth], &path[descent->depth + 1]) == 0)
		return &path[++descent->depth];
	for (; descent->depth; descent->depth--)
		if (dwarf_siblingof(&path[descent->depth], &path[descent->depth]) == 0)
			return &path[descent->depth];
	return NULL;
}

static Dwarf_Die *descent_start(struct descent *descent, const Dwarf_Die *root)
{
	descent->path[0] = *root;
	descent->depth = descent->visits = 0;
	return descent_next(descent, true);
}

/* Methods, lambdas and nested functions are defined inside types and other functions. */
static bool may_hold_functions(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
	       tag == DW_TAG_lexical_block || tag == DW_TAG_structure_type ||
	       tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
	       tag == DW_TAG_enumeration_type;
}

static void index_functions(struct unit *unit)
{
	struct descent descent;

	unit->is_indexed = true;
	for (Dwarf_Die *die = descent_start(&descent, &unit->die); die;) {
		int tag = dwarf_tag(die);

		if (tag == DW_TAG_subprogram &&
		    !add_ranges(&unit->functions, die, dwarf_dieoffset(die)))
			break;
		die = descent_next(&descent, may_hold_functions(tag));
	}
	ranges_sort(&unit->functions);
}

/* Extends `chain`, which holds a function, with those inlined at `address`. Returns its length. */
static size_t find_inlined(Dwarf_Die *chain, uint64_t address)
{
	struct descent descent;
	size_t count = 1;

	for (Dwarf_Die *die = descent_start(&descent, chain); die && count < INLINE_DEPTH_MAX;) {
		int tag = dwarf_tag(die);

		if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(die, address) > 0) {
			chain[count] = *die;
			die = descent_start(&descent, &chain[count++]);
		} else {
			/* A block's own ranges can be absent, or leave out what is inlined in it.
			 */
			die = descent_next(&descent, tag == DW_TAG_lexical_block);
		}
	}
	return count;
}

static const char *text_attribute(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool number_attribute(Dwarf_Die *die, unsigned int name, Dwarf_Word *value)
{
	Dwarf_Attribute attribute;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), value) == 0;
}

static const char *function_name(Dwarf_Die *die, struct strings *pool)
{
	const char *name = text_attribute(die, DW_AT_linkage_name);

	if (!name)
		name = text_attribute(die, DW_AT_MIPS_linkage_name);
	/* A mangled name has the function's scope in it. In C, this is only an internal alias. */
	if (!name || !symbol_is_mangled(name))
		name = text_attribute(die, DW_AT_name);
	return name && *name ? symbol_display_name(pool, name) : NULL;
}

static const char *full_path(struct unit *unit, const char *file, struct strings *pool)
{
	if (!file || file[0] == '/')
		return file;

	const char *folder = text_attribute(&unit->die, DW_AT_comp_dir);

	return folder && folder[0] == '/' ? strings_format(pool, "%s/%s", folder, file) : file;
}

static struct source_place place_of_address(struct unit *unit, uint64_t address,
					    struct strings *pool)
{
	Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
	int line;

	if (!row || dwarf_lineno(row, &line) != 0)
		return (struct source_place){ 0 };
	return (struct source_place){ .file = full_path(unit, dwarf_linesrc(row, NULL, NULL), pool),
				      .line = (uint32_t)line };
}

static struct source_place place_of_call(struct unit *unit, Dwarf_Die *inlined,
					 struct strings *pool)
{
	struct source_place place = { 0 };
	Dwarf_Files *files;
	Dwarf_Word number;

	if (number_attribute(inlined, DW_AT_call_line, &number))
		place.line = (uint32_t)number;
	if (number_attribute(inlined, DW_AT_call_file, &number) &&
	    dwarf_getsrcfiles(&unit->die, &files, NULL) == 0)
		place.file = full_path(unit, dwarf_filesrc(files, number, NULL, NULL), pool);
	return place;
}

void source_lookup(struct source *source, uint64_t address, struct strings *pool,
		   struct address_names *out)
{
	const struct range *range = ranges_find(&source->unit_ranges, address);
	Dwarf_Die chain[INLINE_DEPTH_MAX];

	out->count = 0;
	if (!range)
		return;

	struct unit *unit = &source->units.items[range->value];

	if (!unit->is_indexed)
		index_functions(unit);
	out->places[0] = place_of_address(unit, address, pool);
	range = ranges_find(&unit->functions, address);
	if (!range || !dwarf_offdie(source->own.dwarf, range->value, &chain[0])) {
		out->count = out->places[0].file != NULL;
		return;
	}
	out->count = find_inlined(chain, address);
	for (size_t i = 0; i < out->count; i++) {
		Dwarf_Die *function = &chain[out->count - 1 - i];

		if (i)
			out->places[i] = place_of_call(unit, function + 1, pool);
		out->places[i].function = function_name(function, pool);
	}
}
