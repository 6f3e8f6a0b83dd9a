/* Names in a library that is built in many ways, against what the library says of itself. */
#include "symbols/names.h"
#include "base/text.h"
#include "fixtures/sample.h"
#include "process.h"
#include "workshop.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>

#define SAMPLE " -O2 -fPIC -shared $F/sample.c -o sample.so"
#define SPLIT "objcopy --only-keep-debug sample.so sample.debug; strip sample.so"
#define LINK "objcopy --add-gnu-debuglink=sample.debug sample.so"

DEFINE_AUTO(name_table, name_table_free)

struct sample {
	struct sample_truth truth;
	uint64_t in_inlined, in_private; /* ELF addresses, inside the calls */
	struct binary *binary;
	struct name_table *table;
	struct address_names names;
};

static void sample_close(struct sample *sample)
{
	name_table_free(sample->table);
	binary_free(sample->binary);
}

/* Also checks our load bias against the dynamic linker's. */
static struct sample sample_open(int root_fd)
{
	struct sample sample = { .binary = open_binary("sample.so", root_fd) };
	void *library = dlopen("./sample.so", RTLD_NOW);
	struct link_map *loaded;

	assert_non_null(library);
	assert_int_equal(dlinfo(library, RTLD_DI_LINKMAP, &loaded), 0);
	((__typeof__(&sample_run))dlsym(library, "sample_run"))(&sample.truth);
	sample.in_inlined = (uintptr_t)sample.truth.in_inlined - 1 - loaded->l_addr;
	sample.in_private = (uintptr_t)sample.truth.in_private - 1 - loaded->l_addr;

	AUTO(process) *process = process_open(getpid());

	assert_int_equal(
		process->input.find_region(process, (uintptr_t)sample.truth.in_inlined)->bias,
		loaded->l_addr);
	dlclose(library);
	assert_ok(name_table_new(sample.binary, &sample.table));
	return sample;
}

static void assert_inlined(struct sample *sample, const char *inner, const char *middle)
{
	const char *expected[] = { inner, middle, "sample_run" };

	name_table_lookup(sample->table, sample->in_inlined, &sample->names);
	assert_int_equal(sample->names.count, COUNT_OF(expected));
	for (size_t i = 0; i < COUNT_OF(expected); i++) {
		assert_string_equal(sample->names.places[i].function, expected[i]);
		assert_true(text_ends_with(sample->names.places[i].file, "/fixtures/sample.c"));
		assert_int_equal(sample->names.places[i].line, sample->truth.lines[i]);
	}
}

static void assert_all_known(int root_fd)
{
	CLEANUP(sample_close) struct sample sample = sample_open(root_fd);

	assert_inlined(&sample, "inner", "middle");
	assert_string_equal(sample.names.callee, "sample_caller");
	name_table_lookup(sample.table, sample.in_private, &sample.names);
	assert_int_equal(sample.names.count, 1);
	assert_string_equal(sample.names.places[0].function, "unexported");
}

static void assert_only_exports_known(void)
{
	CLEANUP(sample_close) struct sample sample = sample_open(-1);

	name_table_lookup(sample.table, sample.in_inlined, &sample.names);
	assert_int_equal(sample.names.count, 1);
	assert_string_equal(sample.names.places[0].function, "sample_run");
	assert_null(sample.names.places[0].file);
	name_table_lookup(sample.table, sample.in_private, &sample.names);
	assert_int_equal(sample.names.count, 0);
}

static void gcc_output_gives_lines_inlined_frames_and_callees(void **state)
{
	static const char *const ways[] = {
		"-gdwarf-5",
		"-gdwarf-4 -gz=zlib",
		"-g -gz=zlib-gnu -fno-plt",
		"-g -flto",
		"-g -fcf-protection -Wl,-z,ibtplt",
		"-g -fuse-ld=gold",
		"-g -Wl,--compress-debug-sections=zstd",
	};

	for (size_t i = 0; i < COUNT_OF(ways); i++) {
		shell("gcc %s" SAMPLE, ways[i]);
		assert_all_known(-1);
	}
}

static void clang_and_lld_output_gives_the_same(void **state)
{
	need_program("ld.lld");
	shell("clang -g -fuse-ld=lld" SAMPLE);
	assert_all_known(-1);
}

static void mold_output_gives_the_same(void **state)
{
	need_program("mold");
	shell("gcc -g -fuse-ld=mold" SAMPLE);
	assert_all_known(-1);
}

static void inlined_cxx_functions_have_their_scope(void **state)
{
	shell("clang -g -xc++" SAMPLE);

	CLEANUP(sample_close) struct sample sample = sample_open(-1);

	assert_inlined(&sample, "scope::inner", "scope::middle");
	assert_string_equal(sample.names.callee, "scope::sample_caller");
}

static void a_stripped_function_does_not_borrow_a_neighbours_name(void **state)
{
	shell("gcc -s -fno-toplevel-reorder" SAMPLE);
	assert_only_exports_known();
}

static void a_plt_entry_is_named_after_its_function(void **state)
{
	shell("gcc -s" SAMPLE "; objdump -d sample.so | grep '<sample_caller@plt>:' >entry");

	CLEANUP(sample_close) struct sample sample = sample_open(-1);
	AUTO_FCLOSE FILE *entry = fopen("entry", "re");
	char line[100];

	assert_non_null(fgets(line, sizeof(line), entry));
	name_table_lookup(sample.table, strtoull(line, NULL, 16) + 11, &sample.names);
	assert_int_equal(sample.names.count, 1);
	assert_string_equal(sample.names.places[0].function, "sample_caller@plt");
}

static void a_debug_link_is_followed_only_to_the_right_file(void **state)
{
	static const char *const styles[] = { "sha1", "none" };

	for (size_t i = 0; i < COUNT_OF(styles); i++) {
		shell("gcc -g -Wl,--build-id=%s" SAMPLE ";" SPLIT ";" LINK, styles[i]);
		assert_all_known(-1);
		shell("gcc -g3 -O2 -fPIC -shared -Wl,--build-id=%s $F/sample.c -o sample.debug",
		      styles[i]);
		assert_only_exports_known();
	}
}

static void a_debug_file_is_found_by_build_id_inside_the_processs_root(void **state)
{
	shell("gcc -g -Wl,--build-id=0xabcdef0123" SAMPLE ";" SPLIT ";"
	      "mkdir -p root/usr/lib/debug/.build-id/ab; mv sample.debug root/kept;"
	      "ln -s /kept root/usr/lib/debug/.build-id/ab/cdef0123.debug");

	AUTO_CLOSE int root_fd = open("root", O_PATH | O_CLOEXEC);

	assert_all_known(root_fd);
	assert_only_exports_known();
}

/* Opening one of these would block until the test times out. */
static void a_fifo_in_place_of_a_debug_file_is_not_opened(void **state)
{
	shell("gcc -g" SAMPLE ";" SPLIT ";" LINK "; rm sample.debug; mkfifo sample.debug");
	assert_only_exports_known();
	shell("gcc -g -gsplit-dwarf" SAMPLE "; for f in *.dwo; do rm $f; mkfifo $f; done");

	CLEANUP(sample_close) struct sample sample = sample_open(-1);

	name_table_lookup(sample.table, sample.in_inlined, &sample.names);
	assert_int_equal(sample.names.places[0].line, sample.truth.lines[0]);
}

static void what_dwz_moved_out_is_found_and_may_be_missing(void **state)
{
	need_program("dwz");
	shell("gcc -g" SAMPLE "; cp sample.so twin.so; dwz -m $PWD/common sample.so twin.so");
	assert_all_known(-1);
	shell("rm common; mkfifo common");

	CLEANUP(sample_close) struct sample sample = sample_open(-1);

	name_table_lookup(sample.table, sample.in_inlined, &sample.names);
	assert_string_equal(sample.names.places[sample.names.count - 1].function, "sample_run");
}

static void a_replaced_file_keeps_its_names(void **state)
{
	shell("gcc -g" SAMPLE);

	CLEANUP(sample_close) struct sample sample = sample_open(-1);

	shell("echo other >new; mv new sample.so");
	assert_inlined(&sample, "inner", "middle");
}

static void a_rewritten_file_gives_no_names_or_rules(void **state)
{
	shell("gcc -g" SAMPLE "; sed s/sample_run/sample_ran/g sample.so >new");

	CLEANUP(sample_close) struct sample sample = sample_open(-1);
	struct unwind_table *rules;

	shell("cat new >sample.so");
	name_table_lookup(sample.table, sample.in_inlined, &sample.names);
	assert_int_equal(sample.names.count, 0);
	assert_ok(unwind_table_new(sample.binary, &rules));
	assert_int_equal(unwind_function_start(rules, sample.in_inlined), 0);
	unwind_table_free(rules);
}

static void libc_functions_have_their_public_names(void **state)
{
	static const char *const public[] = {
		"read", "pthread_mutex_lock", "malloc", "free", "open", "_exit", "nanosleep"
	};
	void *libc = dlopen("libc.so.6", RTLD_NOW);
	struct address_names names;
	struct link_map *loaded;

	assert_int_equal(dlinfo(libc, RTLD_DI_LINKMAP, &loaded), 0);

	AUTO(binary) *binary = open_binary(loaded->l_name, -1);
	AUTO(name_table) *table = NULL;

	assert_ok(name_table_new(binary, &table));
	for (size_t i = 0; i < COUNT_OF(public); i++) {
		name_table_lookup(table, (uintptr_t)dlsym(libc, public[i]) - loaded->l_addr,
				  &names);
		assert_true(names.count > 0);
		assert_string_equal(names.places[names.count - 1].function, public[i]);
	}
	dlclose(libc);
}

static void a_symbol_with_no_size_names_only_its_own_cfi(void **state)
{
	static const char *const expected[] = { "described", "described", NULL, NULL, NULL };
	struct address_names names;

	shell("echo '.type described, @function; .type bare, @function;"
	      "described: .cfi_startproc; nop; ret; .cfi_endproc;"
	      ".cfi_startproc; ret; .cfi_endproc; bare: nop; ret' | as --32 -o unsized.o;"
	      "ld -m elf_i386 -shared -Ttext=0x5000 unsized.o -o unsized.so");

	AUTO(binary) *binary = open_binary("unsized.so", -1);
	AUTO(name_table) *table = NULL;

	assert_ok(name_table_new(binary, &table));
	for (size_t i = 0; i < COUNT_OF(expected); i++) {
		name_table_lookup(table, 0x5000 + i, &names);
		assert_int_equal(names.count, expected[i] != NULL);
		if (expected[i])
			assert_string_equal(names.places[0].function, expected[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WORKSHOP_TEST(gcc_output_gives_lines_inlined_frames_and_callees),
		WORKSHOP_TEST(clang_and_lld_output_gives_the_same),
		WORKSHOP_TEST(mold_output_gives_the_same),
		WORKSHOP_TEST(inlined_cxx_functions_have_their_scope),
		WORKSHOP_TEST(a_stripped_function_does_not_borrow_a_neighbours_name),
		WORKSHOP_TEST(a_plt_entry_is_named_after_its_function),
		WORKSHOP_TEST(a_debug_link_is_followed_only_to_the_right_file),
		WORKSHOP_TEST(a_debug_file_is_found_by_build_id_inside_the_processs_root),
		WORKSHOP_TEST(a_fifo_in_place_of_a_debug_file_is_not_opened),
		WORKSHOP_TEST(what_dwz_moved_out_is_found_and_may_be_missing),
		WORKSHOP_TEST(a_replaced_file_keeps_its_names),
		WORKSHOP_TEST(a_rewritten_file_gives_no_names_or_rules),
		WORKSHOP_TEST(libc_functions_have_their_public_names),
		WORKSHOP_TEST(a_symbol_with_no_size_names_only_its_own_cfi),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
