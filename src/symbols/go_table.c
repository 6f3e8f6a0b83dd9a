#include "symbols/go_table.h"

#include "base/text.h"

#define MAGIC_1_18 0xfffffff0U
#define MAGIC_1_20 0xfffffff1U

/* Offsets in a function's record. */
enum {
	FUNCTION_NAME = 4,
	FUNCTION_FRAME_SIZES = 16,
	FUNCTION_FILES = 20,
	FUNCTION_LINES = 24,
	FUNCTION_TABLE_COUNT = 28,
	FUNCTION_UNIT = 32,
	FUNCTION_BYTES_1_18 = 40,
	FUNCTION_BYTES_1_20 = 44,
	/* Back from its end, after which come the offsets of its tables and then of its data. */
	FUNCTION_FLAGS = 3,
	FUNCTION_DATA_COUNT = 1,
};

enum {
	FLAG_TOP_FRAME = 1 << 0,
	FLAG_WRITES_SP = 1 << 1,
	TABLE_INLINING = 2,
	DATA_INLINING = 3,
	VALUES_MAX = 1 << 20,
};

struct function {
	uint64_t start, record, record_end;
};

static struct bytes part_at(const struct go_table *table, uint64_t offset)
{
	offset = MIN(offset, table->size);
	return bytes_of(table->data + offset, table->size - offset);
}

static uint64_t number_at(const struct go_table *table, uint64_t offset, size_t size)
{
	struct bytes in = part_at(table, offset);

	return bytes_number(&in, size);
}

static const char *text_at(const struct go_table *table, uint64_t offset)
{
	return offset < table->size && table->data[offset] ? (const char *)table->data + offset :
							     NULL;
}

/* The runtime's description of the module has no symbol, but begins with pointers to the table. */
static void read_module(const struct sections *sections, uint64_t address, struct go_table *table)
{
	enum {
		TEXT_WORD = 22,
		DATA_WORD_1_18 = 38,
		DATA_WORD_1_20 = 40
	};
	const Elf64_Shdr *own = section_named(sections, ".go.module");
	const Elf64_Shdr *section = own ? own : section_named(sections, ".noptrdata");
	AUTO_FREE uint64_t *words = section_load(sections, section);
	size_t data_word = table->is_1_20 ? DATA_WORD_1_20 : DATA_WORD_1_18;

	for (size_t i = 0; words && i + data_word < section->sh_size / sizeof(*words); i++)
		if (words[i] == address && words[i + 1] == address + table->names) {
			table->text = words[i + TEXT_WORD];
			table->function_data = words[i + data_word];
			return;
		}
}

void go_table_read(const struct sections *sections, struct go_table *table)
{
	const Elf64_Shdr *plain = section_named(sections, ".gopclntab");
	const Elf64_Shdr *section =
		plain ? plain : section_named(sections, ".data.rel.ro.gopclntab");

	*table = (struct go_table){ sections->file, section_load(sections, section) };
	if (!table->data)
		return;
	table->size = section->sh_size;

	struct bytes in = part_at(table, 0);
	uint64_t magic = bytes_number(&in, 4), word_bytes = bytes_number(&in, 4) >> 24;

	table->is_1_20 = magic == MAGIC_1_20;
	table->function_count = bytes_number(&in, 8);
	bytes_take(&in, 8); /* the number of files */
	table->text = bytes_number(&in, 8);
	table->names = bytes_number(&in, 8);
	table->units = bytes_number(&in, 8);
	table->files = bytes_number(&in, 8);
	table->values = bytes_number(&in, 8);
	table->functions = bytes_number(&in, 8);
	if (in.overrun || (magic != MAGIC_1_18 && magic != MAGIC_1_20) || word_bytes != 8 ||
	    table->function_count > table->size / 8)
		go_table_free(table);
	else
		read_module(sections, section->sh_addr, table);
}

void go_table_free(struct go_table *table)
{
	free(table->data);
	*table = (struct go_table){ 0 };
}

static uint64_t start_of(const struct go_table *table, uint64_t index)
{
	return table->text + number_at(table, table->functions + 8 * index, 4);
}

/* The list has one more entry, for the end of the last function. */
static bool find_function(const struct go_table *table, uint64_t address, struct function *out)
{
	uint64_t low = 0, high = table->function_count;

	if (!high || !table->text || address < start_of(table, 0) ||
	    address >= start_of(table, high))
		return false;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		if (start_of(table, middle) <= address)
			low = middle;
		else
			high = middle;
	}
	out->start = start_of(table, low);
	out->record = table->functions + number_at(table, table->functions + 8 * low + 4, 4);
	out->record_end =
		out->record + (table->is_1_20 ? FUNCTION_BYTES_1_20 : FUNCTION_BYTES_1_18);
	return true;
}

/* `field` holds the offset of a run of changes to the value and the address. Negative for none. */
static int32_t value_at(const struct go_table *table, const struct function *function,
			uint64_t field, uint64_t address)
{
	uint64_t offset = number_at(table, field, 4), end = function->start;
	struct bytes in = part_at(table, table->values + offset);
	uint32_t value = UINT32_MAX;

	for (int i = 0; offset && i < VALUES_MAX; i++) {
		uint32_t change = (uint32_t)bytes_varint(&in);

		value += -(change & 1) ^ change >> 1;
		end += bytes_varint(&in);
		if (in.overrun || (i && !change))
			break;
		if (address < end)
			return (int32_t)value;
	}
	return -1;
}

static const char *name_of(const struct go_table *table, const struct function *function)
{
	return text_at(table, table->names + number_at(table, function->record + FUNCTION_NAME, 4));
}

static struct source_place place_at(const struct go_table *table, const struct function *function,
				    uint64_t address)
{
	int32_t file = value_at(table, function, function->record + FUNCTION_FILES, address);
	int32_t line = value_at(table, function, function->record + FUNCTION_LINES, address);
	uint64_t index = number_at(table, function->record + FUNCTION_UNIT, 4) + (uint32_t)file;

	return (struct source_place){
		.function = name_of(table, function),
		.file = file < 0 ? NULL :
				   text_at(table,
					   table->files +
						   number_at(table, table->units + 4 * index, 4)),
		.line = (uint32_t)MAX(line, 0),
	};
}

/* Which of the function's inlined calls the address is in, or a negative number. */
static int32_t inlined_call_at(const struct go_table *table, const struct function *function,
			       uint64_t address)
{
	if (number_at(table, function->record + FUNCTION_TABLE_COUNT, 4) <= TABLE_INLINING)
		return -1;
	return value_at(table, function, function->record_end + 4UL * TABLE_INLINING, address);
}

/* Gives its function, and an address that has the line of the call. */
static bool read_inlined_call(const struct go_table *table, const struct function *function,
			      uint64_t index, const char **name, uint64_t *call_address)
{
	uint64_t tables = number_at(table, function->record + FUNCTION_TABLE_COUNT, 4);
	uint64_t tree = number_at(table, function->record_end + 4 * (tables + DATA_INLINING), 4);
	uint64_t entry_bytes = table->is_1_20 ? 16 : 20, name_offset = table->is_1_20 ? 4 : 12;
	uint32_t fields[2];

	if (!table->function_data ||
	    number_at(table, function->record_end - FUNCTION_DATA_COUNT, 1) <= DATA_INLINING ||
	    !elf_file_data_at(table->file,
			      table->function_data + tree + index * entry_bytes + name_offset,
			      fields, sizeof(fields)))
		return false;
	*name = text_at(table, table->names + fields[0]);
	*call_address = function->start + fields[1];
	/* Should a later Go move the trees, this would not be the start of a name. */
	return *name && (!fields[0] || !text_at(table, table->names + fields[0] - 1)) &&
	       inlined_call_at(table, function, *call_address) < (int64_t)index;
}

void go_table_names(const struct go_table *table, uint64_t address, struct address_names *out)
{
	struct function function;

	if (!find_function(table, address, &function))
		return;
	for (out->count = 0; out->count < INLINE_DEPTH_MAX;) {
		struct source_place *place = &out->places[out->count++];
		int32_t call = inlined_call_at(table, &function, address);

		*place = place_at(table, &function, address);
		if (call < 0)
			return;
		if (!read_inlined_call(table, &function, (uint64_t)call, &place->function,
				       &address))
			break;
	}
	/* The line is that of some inlined function, which cannot be told. */
	out->places[0] = (struct source_place){ name_of(table, &function) };
	out->count = 1;
}

struct go_frame go_table_frame(const struct go_table *table, uint64_t address)
{
	struct function function;

	if (!find_function(table, address, &function))
		return (struct go_frame){ GO_NO_CODE };

	uint64_t flags = number_at(table, function.record_end - FUNCTION_FLAGS, 1);
	int32_t size = value_at(table, &function, function.record + FUNCTION_FRAME_SIZES, address);
	const char *name = name_of(table, &function);

	/* mcall() leaves a goroutine for the scheduler, which starts at the top of its own stack.
	 */
	if (flags & FLAG_TOP_FRAME || (name && text_equal(name, "runtime.mcall")))
		return (struct go_frame){ GO_ROOT };
	if (size < 0)
		return (struct go_frame){ GO_NO_CODE };
	return (struct go_frame){ flags & FLAG_WRITES_SP ? GO_SWITCHED : GO_CALLED,
				  (uint32_t)size };
}
