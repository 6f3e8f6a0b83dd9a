#include "symbols/unwind_table.h"

#include "base/map.h"
#include "symbols/cfi.h"
#include "symbols/go_table.h"

enum {
	/* A cache that reaches this starts afresh. Even a compiler's hot addresses are fewer. */
	CACHED_MAX = 1 << 16,
	CALL_KIND_BITS = 8,
};

struct unwind_table {
	struct cfi cfi;
	struct go_table go;
	bool has_looked_for_go;
	struct map rules;
	struct map calls; /* the target, above the kind plus one */
};

struct error *unwind_table_new(const struct binary *binary, struct unwind_table **out)
{
	struct unwind_table *table = calloc(1, sizeof(*table));

	TRY_ALLOC(table);
	table->cfi.file = &binary->file;
	*out = table;
	return NULL;
}

static void forget_rules(struct unwind_table *table)
{
	map_for_each(slot, &table->rules)
		free(slot->pointer);
	map_free(&table->rules);
}

void unwind_table_free(struct unwind_table *table)
{
	if (!table)
		return;
	forget_rules(table);
	map_free(&table->calls);
	cfi_free(&table->cfi);
	go_table_free(&table->go);
	free(table);
}

uint64_t unwind_function_start(struct unwind_table *table, uint64_t address)
{
	const struct range *function = cfi_function(&table->cfi, address);

	return function ? function->start : 0;
}

static struct rule *make_rule(struct cfi *cfi, uint64_t address)
{
	const struct elf_file *file = cfi->file;
	bool is_i386 = file->header.e_machine == EM_386;
	AUTO_FREE Dwarf_Frame *row =
		is_i386 || file->header.e_machine == EM_X86_64 ? cfi_row(cfi, address) : NULL;
	struct rule *rule = row ? rule_compile(row, is_i386) : NULL;

	if (rule)
		return rule;
	/* A caller is looked up one byte before the address that is returned to. */
	if (x86_is_signal_return(file, address + 1) || x86_is_signal_return(file, address))
		return rule_for_signal_return();
	rule = calloc(1, sizeof(*rule));
	if (rule) {
		rule->kind = RULE_MISSING;
		rule->gap_start = cfi_gap_start(cfi, address);
		rule->sets_frame_pointer = x86_sets_frame_pointer(file, rule->gap_start, address);
	}
	return rule;
}

/* Go's own table comes before its CFI, which does not say where a stack ends or is switched. */
static struct rule *make_go_rule(struct unwind_table *table, uint64_t address)
{
	if (!table->has_looked_for_go) {
		CLEANUP(sections_free) struct sections sections;

		sections_read(table->cfi.file, &sections);
		go_table_read(&sections, &table->go);
		table->has_looked_for_go = true;
	}

	struct go_frame frame = go_table_frame(&table->go, address);
	struct rule *rule = frame.kind == GO_NO_CODE ? NULL : rule_for_frame_size(frame.size);

	if (rule && frame.kind == GO_ROOT)
		rule->kind = RULE_ROOT;
	if (rule && frame.kind == GO_SWITCHED)
		rule->cfa.kind = VALUE_UNKNOWN;
	return rule;
}

static const struct rule *add_rule(struct unwind_table *table, uint64_t address)
{
	if (table->rules.count == CACHED_MAX)
		forget_rules(table);

	AUTO_FREE struct rule *rule = make_go_rule(table, address);

	if (!rule)
		rule = make_rule(&table->cfi, address);
	return rule && map_put_pointer(&table->rules, address, rule) ? take_pointer(&rule) : NULL;
}

const struct rule *unwind_table_rule(struct unwind_table *table, uint64_t address)
{
	const struct rule *rule = map_get_pointer(&table->rules, address);

	return rule ? rule : add_rule(table, address);
}

struct call unwind_table_call(struct unwind_table *table, uint64_t address)
{
	uint64_t known = map_get(&table->calls, address), slot;

	if (known)
		return (struct call){ (uint8_t)known - 1U, known >> CALL_KIND_BITS };

	struct call call = x86_call_before(table->cfi.file, address);

	if (call.kind == CALL_DIRECT && x86_is_stub(table->cfi.file, call.target, &slot))
		call = (struct call){ CALL_INDIRECT };
	if (table->calls.count == CACHED_MAX)
		map_free(&table->calls);
	map_put(&table->calls, address, call.target << CALL_KIND_BITS | (call.kind + 1));
	return call;
}
