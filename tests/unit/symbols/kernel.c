#include "symbols/kernel.h"
#include "workshop.h"

DEFINE_AUTO(kernel_names, kernel_names_free)

static struct kernel_names *load_example(void)
{
	struct kernel_names *names;

	shell("cat >kallsyms <<END\n"
	      "0000000000001000 A per_cpu_thing\n"
	      "ffffffff81000000 T __sched_text_start\n"
	      "ffffffff81000000 t __schedule\n"
	      "ffffffff81000100 T __pfx_pipe_read\n"
	      "ffffffff81000110 t pipe_read.isra.0\n"
	      "ffffffff81000200 t __do_sys_pause\n"
	      "ffffffff81000200 T __ia32_sys_pause\n"
	      "ffffffff81000200 T __x64_sys_pause\n"
	      "ffffffff81000300 T _etext\n"
	      "ffffffff81000400 D jiffies\n"
	      "ffffffffc0200000 t bpf_prog_1_on_switch\t[bpf]\n"
	      "ffffffffc0000000 t ext4_sync_file\t[ext4]\n"
	      "ffffffffc0001000 d ext4_table\t[ext4]\n"
	      "damaged\n"
	      "END");
	assert_ok(kernel_names_load("kallsyms", &names));
	return names;
}

static void an_address_is_named_by_the_function_before_it(void **state)
{
	AUTO(kernel_names) *names = load_example();

	assert_string_equal(kernel_names_lookup(names, 0xffffffff81000000), "__schedule");
	assert_string_equal(kernel_names_lookup(names, 0xffffffff81000100), "__schedule");
	assert_string_equal(kernel_names_lookup(names, 0xffffffff81000110), "pipe_read");
	assert_string_equal(kernel_names_lookup(names, 0xffffffff810002ff), "__x64_sys_pause");
	assert_string_equal(kernel_names_lookup(names, 0xffffffffc0000010), "ext4_sync_file");
	assert_string_equal(kernel_names_lookup(names, 0xffffffffc0200010), "bpf_prog_1_on_switch");
}

static void an_address_outside_text_has_no_name(void **state)
{
	static const uint64_t outside[] = { 0,
					    0x1000,
					    0xffffffff81000300,
					    0xffffffff81000400,
					    0xffffffffc0001008,
					    0xffffffffc0300000,
					    UINT64_MAX };
	AUTO(kernel_names) *names = load_example();

	for (size_t i = 0; i < COUNT_OF(outside); i++)
		assert_null(kernel_names_lookup(names, outside[i]));
}

static void hidden_addresses_are_an_error(void **state)
{
	struct kernel_names *names;

	shell("echo '0000000000000000 T schedule' >kallsyms");
	assert_fails_with(kernel_names_load("kallsyms", &names), "hides the kernel's addresses");
	assert_fails_with(kernel_names_load("absent", &names), "cannot open absent");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WORKSHOP_TEST(an_address_is_named_by_the_function_before_it),
		WORKSHOP_TEST(an_address_outside_text_has_no_name),
		WORKSHOP_TEST(hidden_addresses_are_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
