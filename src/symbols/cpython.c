#include "symbols/cpython.h"

#include "base/text.h"
#include "symbols/symtab.h"

/* clang-format off */
static const struct cpython_layout layouts[] = {
	{
		.minor = 10, .runtime_interpreter = 40, .runtime_gil = 352,
		.interpreter_threads = 8,
		.thread_id = 176, .thread_frame = 24, .thread_cframe = 48, .cframe_previous = 8,
		.frame_previous = 24, .frame_code = 32, .frame_instruction = 96,
		.code_name = 112, .code_file = 104, .code_first_line = 40, .code_lines = 120,
		.code_instructions = 128, /* they are elsewhere: this is how much to read */
		.ascii_bytes = 48, .compact_bytes = 72,
	}, {
		.minor = 11, .runtime_interpreter = 48, .runtime_gil = 360,
		.interpreter_threads = 16,
		.thread_id = 152, .thread_cframe = 56, .cframe_frame = 8, .cframe_previous = 16,
		.frame_previous = 48, .frame_code = 32, .frame_instruction = 56, .frame_owner = 69,
		.code_name = 128, .code_file = 112, .code_first_line = 72, .code_lines = 136,
		.code_first_traceable = 168, .code_instructions = 184,
		.ascii_bytes = 48, .compact_bytes = 72,
	}, {
		.minor = 12, .runtime_interpreter = 48, .interpreter_gil = 384,
		.interpreter_threads = 72,
		.thread_id = 136, .thread_cframe = 56, .cframe_frame = 0,
		.frame_previous = 8, .frame_code = 0, .frame_instruction = 56, .frame_owner = 70,
		.code_name = 128, .code_file = 112, .code_first_line = 68, .code_lines = 136,
		.code_first_traceable = 176, .code_instructions = 192,
		.ascii_bytes = 40, .compact_bytes = 56,
	}, {
		.minor = 13, .runtime_interpreter = 640, .interpreter_gil = 16,
		.interpreter_threads = 7344,
		.thread_id = 152, .thread_frame = 72,
		.frame_previous = 8, .frame_code = 0, .frame_instruction = 56, .frame_owner = 70,
		.code_name = 128, .code_file = 112, .code_first_line = 68, .code_lines = 136,
		.code_first_traceable = 184, .code_instructions = 200,
		.ascii_bytes = 40, .compact_bytes = 56,
	},
};
/* clang-format on */

static uint64_t address_of(const struct symbol_table *table, const char *name)
{
	return symbol_table_find(table, name).st_value;
}

static uint64_t initial_word(const struct elf_file *file, uint64_t address)
{
	uint64_t word = 0;

	return elf_file_data_at(file, address, &word, sizeof(word)) ? word : 0;
}

static void identify(const struct elf_file *file, const struct symbol_table *symbols,
		     struct cpython *out)
{
	enum {
		FREE_THREADED = 16 /* in the offsets for debuggers that begin the runtime */
	};
	uint64_t version_address = address_of(symbols, "Py_Version");
	uint64_t version = version_address ? initial_word(file, version_address) >> 16 : 0;

	/* Py_Version came with 3.11, and Py_NewRef with 3.10. */
	if (!version_address && address_of(symbols, "Py_NewRef"))
		version = 3 << 8 | 10;
	if (!version) {
		snprintf(out->version, sizeof(out->version), "3.9 or older");
		return;
	}

	unsigned int major = (uint8_t)(version >> 8), minor = (uint8_t)version;
	const char *oddity = "";

	if (file->word_bytes != 8)
		oddity = " (32-bit)";
	else if (minor >= 13 && initial_word(file, out->runtime + FREE_THREADED))
		oddity = " (free-threaded)";
	snprintf(out->version, sizeof(out->version), "%u.%u%s", major, minor, oddity);
	for (size_t i = 0; i < COUNT_OF(layouts); i++)
		if (major == 3 && minor == layouts[i].minor && !*oddity && out->runtime)
			out->layout = &layouts[i];
}

void cpython_recognise(const struct binary *binary, struct cpython *out)
{
	static const uint32_t tables[] = { SHT_DYNSYM, SHT_SYMTAB };
	CLEANUP(sections_free) struct sections sections;

	*out = (struct cpython){ 0 };
	sections_read(&binary->file, &sections);
	if (!strstr(path_basename(binary->path), "python") &&
	    !section_named(&sections, ".PyRuntime"))
		return;
	/* Extension modules have "cpython" in their names, and may have huge symbol tables. */
	if (strstr(path_basename(binary->path), ".cpython-"))
		return;
	for (size_t i = 0; i < COUNT_OF(tables) && !*out->version; i++) {
		CLEANUP(symbol_table_free) struct symbol_table symbols;

		symbol_table_read(&sections, section_of_type(&sections, tables[i]), &symbols);

		Elf64_Sym evaluator = symbol_table_find(&symbols, "_PyEval_EvalFrameDefault");

		if (!evaluator.st_value && !address_of(&symbols, "PyEval_EvalFrameEx"))
			continue;
		out->evaluator_start = evaluator.st_value;
		out->evaluator_end = evaluator.st_value + evaluator.st_size;
		out->runtime = address_of(&symbols, "_PyRuntime");
		out->code_type = address_of(&symbols, "PyCode_Type");
		identify(&binary->file, &symbols, out);
	}
}

/* 3.10: pairs of a length in bytes and a change of line. */
static int64_t line_from_pairs(struct bytes in, int64_t line, int64_t instruction)
{
	for (int64_t end = 0; bytes_left(&in) >= 2;) {
		end += (int64_t)bytes_number(&in, 1);

		int64_t change = (int64_t)(bytes_number(&in, 1) ^ 0x80) - 0x80;

		line += change == INT8_MIN ? 0 : change;
		if (end > 2 * instruction)
			return change == INT8_MIN ? 0 : line;
	}
	return 0;
}

/* Six bits to a byte, with the sign in the lowest bit. */
static int64_t signed_varint(struct bytes *in)
{
	uint64_t value = 0, byte = 0x40;

	for (unsigned int shift = 0; byte & 0x40 && shift < 36; shift += 6) {
		byte = bytes_number(in, 1);
		value |= (byte & 0x3f) << shift;
	}
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* From 3.11: only an entry's first byte has its top bit set, and gives its form and its length. */
static int64_t line_from_locations(struct bytes in, int64_t line, int64_t instruction)
{
	enum {
		ONE_LINE = 10,
		NO_COLUMNS = 13,
		LONG = 14,
		NO_LOCATION = 15
	};

	for (int64_t end = 0; bytes_left(&in);) {
		int64_t first = (int64_t)bytes_number(&in, 1), form = first >> 3 & 15;

		if (!(first & 0x80))
			continue;
		if (form == NO_COLUMNS || form == LONG)
			line += signed_varint(&in);
		else if (form >= ONE_LINE && form < NO_COLUMNS)
			line += form - ONE_LINE;
		end += (first & 7) + 1;
		if (end > instruction)
			return form == NO_LOCATION || in.overrun ? 0 : line;
	}
	return 0;
}

uint32_t cpython_line(const struct cpython_layout *layout, struct bytes table, uint32_t first_line,
		      int32_t instruction)
{
	if (instruction < 0)
		return first_line;

	int64_t line = layout->minor == 10 ? line_from_pairs(table, first_line, instruction) :
					     line_from_locations(table, first_line, instruction);

	return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}

void cpython_text(struct bytes characters, size_t width, char *out)
{
	while ((width == 1 || width == 2 || width == 4) && bytes_left(&characters) >= width) {
		uint32_t character = (uint32_t)bytes_number(&characters, width) & 0x1fffff;
		/* This is how Python holds a byte of a path that is not UTF-8. */
		bool is_escaped_byte = character >= 0xdc80 && character <= 0xdcff;

		if (character < 0x80 || is_escaped_byte) {
			*out++ = (char)character;
			continue;
		}

		int more = 1 + (character >= 0x800) + (character >= 0x10000);

		*out++ = (char)(0xff80 >> more | character >> 6 * more);
		while (more--)
			*out++ = (char)(0x80 | (character >> 6 * more & 0x3f));
	}
	*out = '\0';
}
