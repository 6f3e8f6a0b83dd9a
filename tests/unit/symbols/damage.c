/* Opening files, and surviving those that are cut short, damaged or not ELF at all. */
#include "base/file.h"
#include "symbols/names.h"
#include "symbols/unwind.h"
#include "workshop.h"

#include <fcntl.h>
#include <sys/mman.h>

enum {
	FILE_MAX_BYTES = 64 << 10,
	CODE_START = 0x800,
	CODE_END = 0x980,
};

struct file {
	uint8_t bytes[FILE_MAX_BYTES];
	size_t size;
};

static void build(struct file *file)
{
	shell("gcc -g -O2 -fPIC -shared -Wl,-z,noseparate-code,-z,norelro,-Ttext=%#x,"
	      "--build-id=0x0102030405 $F/sample.c -o sample.so",
	      CODE_START);

	AUTO_CLOSE int fd = open("sample.so", O_RDONLY | O_CLOEXEC);

	file->size = (size_t)read_at(fd, file->bytes, sizeof(file->bytes), 0);
	assert_in_range(file->size, CODE_END, sizeof(file->bytes) - 1);
}

static const struct code_region *the_region(void *region, uint64_t address)
{
	return region;
}

/* Asks all that can be asked, and returns how many addresses had a name. */
static size_t exercise(const struct file *file, size_t size)
{
	int fd = memfd_create("damaged", MFD_CLOEXEC);
	AUTO(binary) *binary = NULL;

	assert_true(write_all(fd, file->bytes, size));
	if (failed(binary_open(fd, "damaged", -1, &binary)))
		return 0;

	struct code_region region = { 0, UINT64_MAX };
	uint64_t registers[UNWIND_REGISTERS] = { 0 }, bias;
	struct unwind_input input = { .registers = registers,
				      .memory = { { 0, file->bytes, size } },
				      .find_region = the_region,
				      .context = &region };
	struct unwound_frame frames[8];
	struct address_names names;
	struct name_table *table;
	size_t named = 0;
	bool complete;

	binary_load_bias(binary, 0, 0, &bias);
	assert_ok(name_table_new(binary, &table));
	assert_ok(unwind_table_new(binary, &region.table));
	for (uint64_t address = CODE_START; address < CODE_END; address += 7) {
		name_table_lookup(table, address, &names);
		named += names.count > 0;
		registers[UNWIND_IP] = address;
		unwind(&input, frames, COUNT_OF(frames), &complete);
	}
	unwind_table_free(region.table);
	name_table_free(table);
	return named;
}

static void a_file_cut_anywhere_is_survived(void **state)
{
	struct file file;

	build(&file);
	assert_true(exercise(&file, file.size) > 0);
	for (size_t size = 0; size < file.size; size += 61)
		exercise(&file, size);
}

static void damaged_bytes_are_survived(void **state)
{
	struct file file, damaged;
	uint64_t seed = 1;

	build(&file);
	for (int round = 0; round < 2000; round++) {
		damaged = file;
		for (int i = 0; i <= round % 32; i++)
			damaged.bytes[next_random(&seed) % file.size] = (uint8_t)next_random(&seed);
		exercise(&damaged, file.size);
	}
}

static void what_is_not_an_elf_file_is_refused_and_closed(void **state)
{
	struct binary *binary;

	shell("mkfifo fifo; seq 100 >text");

	int fd = open("fifo", O_RDWR | O_CLOEXEC);

	assert_fails_with(binary_open(fd, "fifo", -1, &binary), "not a regular file");
	assert_int_equal(fcntl(fd, F_GETFD), -1);
	assert_fails_with(binary_open(open("text", O_RDONLY | O_CLOEXEC), "text", -1, &binary),
			  "cannot read text: not an ELF file");
}

static void the_build_id_is_the_linkers(void **state)
{
	struct file file;

	build(&file);

	AUTO(binary) *binary = open_binary("sample.so", -1);

	assert_int_equal(binary_build_id(binary)->size, 5);
	assert_memory_equal(binary_build_id(binary)->bytes, "\1\2\3\4\5", 5);
}

static void a_mapping_may_begin_inside_its_segment_but_not_beyond(void **state)
{
	uint64_t bias;

	shell("echo '.fill 0x3000' | as -o wide.o;"
	      "ld -shared -z separate-code -Ttext-segment=0x200000 wide.o -o wide.so");

	AUTO(binary) *binary = open_binary("wide.so", -1);

	assert_true(binary_load_bias(binary, 0x5202000, 0x2000, &bias));
	assert_int_equal(bias, 0x5000000);
	assert_false(binary_load_bias(binary, 0x5204000, 0x4000, &bias));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WORKSHOP_TEST(a_file_cut_anywhere_is_survived),
		WORKSHOP_TEST(damaged_bytes_are_survived),
		WORKSHOP_TEST(what_is_not_an_elf_file_is_refused_and_closed),
		WORKSHOP_TEST(the_build_id_is_the_linkers),
		WORKSHOP_TEST(a_mapping_may_begin_inside_its_segment_but_not_beyond),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
