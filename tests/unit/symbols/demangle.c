#include "symbols/demangle.h"
#include "unit.h"

static void assert_shown_as(const char *symbol, const char *expected)
{
	CLEANUP(strings_free) struct strings pool = { 0 };

	assert_string_equal(symbol_display_name(&pool, symbol), expected);
}

static void copies_and_pieces_group_with_their_function(void **state)
{
	assert_shown_as("parse.constprop.0.isra.12.cold", "parse");
	assert_shown_as("parse.llvm.123456789", "parse");
	assert_shown_as("memcpy@@GLIBC_2.14", "memcpy");
	assert_shown_as("__GI__IO_file_open.part.0", "_IO_file_open");
	assert_shown_as("main.part.func1.2", "main.part.func1.2");
	assert_shown_as(".cold", ".cold");
}

static void cxx_names_lose_their_parameters(void **state)
{
	assert_shown_as("_ZNSt6vectorIiSaIiEE9push_backERKi.cold",
			"std::vector<int, std::allocator<int> >::push_back");
	assert_shown_as("_Znot_mangled", "_Znot_mangled");
}

static void rust_names_lose_their_hashes(void **state)
{
	assert_shown_as("_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE.llvm.42",
			"core::ptr::drop_in_place<u8>");
	assert_shown_as("_RNvNtCs1FGabcd2_5crate6module10CFGBuilder", "crate::module::CFGBuilder");
}

/* Each level is a template whose two arguments are the level below. */
static void write_doubling(char *name, const char *prefix, int levels)
{
	static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
	char *at = name + sprintf(name, "_Z1fI%s1AI", prefix);

	for (int i = 0; i < levels; i++)
		at = stpcpy(at, "S0_I");
	at = stpcpy(at, "iE");
	for (int i = 1; i <= levels; i++)
		at += sprintf(at, "S%c%c_E", digits[i / 36], digits[i % 36]);
	stpcpy(at, "Evv");
}

static void names_that_would_expand_for_ever_stay_mangled(void **state)
{
	const char *binder = "_RNvC1a1bINvC1a1bFGzzzzzzzzzz_EuE";
	char name[1024];

	write_doubling(name, "", 1);
	assert_shown_as(name, "f<A<A<int>, A<int> > >");
	write_doubling(name, "", 60);
	assert_shown_as(name, name);
	write_doubling(name, "Dp", 60);
	assert_shown_as(name, name);
	assert_shown_as(binder, binder);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(copies_and_pieces_group_with_their_function),
		cmocka_unit_test(cxx_names_lose_their_parameters),
		cmocka_unit_test(rust_names_lose_their_hashes),
		cmocka_unit_test(names_that_would_expand_for_ever_stay_mangled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
