/* Event names on a sysfs tree of a hybrid CPU that the test builds, and the scaling of counts. */
#include "collect/counters/probe.h"
#include "collect/counters/tally.h"
#include "unit.h"

#include <ftw.h>
#include <limits.h>
#include <sys/stat.h>

#define PMU "sys/bus/event_source/devices/"
#define LIST(name) CLEANUP(event_list_free) struct event_list name = { .root = *state }

static const char *const files[][2] = {
	{ PMU "cpu_core/type", "4" },
	{ PMU "cpu_core/cpus", "0-3,8" },
	{ PMU "cpu_core/format/event", "config:0-7,32-35" },
	{ PMU "cpu_core/format/umask", "config:8-15" },
	{ PMU "cpu_core/format/edge", "config:18" },
	{ PMU "cpu_core/format/ldlat", "config1:0-15" },
	{ PMU "cpu_core/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3" },
	{ PMU "cpu_atom/type", "10" },
	{ PMU "cpu_atom/cpus", "4-7" },
	{ PMU "power/type", "20" },
	{ PMU "power/cpumask", "0" },
	{ PMU "power/format/event", "config:0-7" },
	{ PMU "power/events/energy-pkg", "event=0x02" },
	{ PMU "power/events/energy-pkg.unit", "Joules" },
	{ PMU "power/events/energy-pkg.scale", "2.5e-10" },
	{ "sys/kernel/tracing/events/xhci-hcd/Urb_In/id", "77" },
	{ "sys/kernel/tracing/events/xhci-hcd/hid/id", "78" },
};

static int build_tree(void **state)
{
	char *root = *state = strdup("/tmp/wallpath-sysfs-XXXXXX"), path[PATH_MAX];

	assert_non_null(mkdtemp(root));
	for (size_t i = 0; i < COUNT_OF(files); i++) {
		snprintf(path, sizeof(path), "%s/%s", root, files[i][0]);
		for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));
		     *slash = '/') {
			*slash = '\0';
			mkdir(path, 0700);
		}

		AUTO_FCLOSE FILE *file = fopen(path, "we");

		assert_non_null(file);
		fprintf(file, "%s\n", files[i][1]);
	}
	/* The tables of one CPU, whichever this is. */
	return setenv("LIBPFM_FORCE_PMU", "skl", 1) || setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	return remove(path);
}

static int remove_tree(void **state)
{
	AUTO_FREE char *root = *state;

	return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static const struct counter_event *assert_event(const struct event_list *list, size_t index,
						const char *name, uint32_t type, uint64_t config)
{
	assert_true(index < list->events.count);

	const struct counter_event *event = &list->events.items[index];

	assert_string_equal(event->note ? event->note : "", "");
	assert_string_equal(event->name, name);
	assert_int_equal(event->attributes.type, type);
	assert_int_equal(event->attributes.config, config);
	return event;
}

static void a_hybrid_cpu_has_an_event_for_each_kind_of_core(void **state)
{
	LIST(list);

	assert_ok(event_list_add(&list,
				 "Instructions:U,L1-dcache-store-misses,r1A8,cpu_atom/cycles/,cs"));
	assert_int_equal(list.events.count, 8);
	assert_true(assert_event(&list, 0, "cpu_atom/instructions/u", 0, 10ULL << 32 | 1)
			    ->attributes.exclude_kernel);
	assert_string_equal(
		assert_event(&list, 1, "cpu_core/instructions/u", 0, 4ULL << 32 | 1)->cpus,
		"0-3,8");
	assert_event(&list, 3, "cpu_core/l1_dcache_store_misses/", 3, 4ULL << 32 | 0x10100);
	assert_event(&list, 4, "cpu_atom/r1a8/", 10, 0x1a8);
	assert_string_equal(assert_event(&list, 6, "cpu_atom/cycles/", 0, 10ULL << 32)->core_kind,
			    "cpu_atom");
	assert_null(assert_event(&list, 7, "cs", 1, 3)->core_kind);
	assert_true(cpu_list_has("0-3,8", 3) && cpu_list_has("0-3,8", 8));
	assert_false(cpu_list_has("0-3,8", 4));
}

static void terms_go_into_the_bits_that_sysfs_names(void **state)
{
	LIST(list);

	assert_ok(event_list_add(
		&list, "cpu_core/event=0x1c4,umask=32,edge/k, MEM_LOADS, power/energy-pkg/"));
	assert_true(assert_event(&list, 0, "cpu_core/event=0x1c4,umask=32,edge/k", 4, 0x1000420c4)
			    ->attributes.exclude_user);
	assert_int_equal(
		assert_event(&list, 1, "cpu_core/mem_loads/", 4, 0x1cd)->attributes.config1, 3);

	const struct counter_event *energy = assert_event(&list, 2, "power/energy_pkg/", 20, 2);

	assert_true(energy->is_machine_wide);
	assert_string_equal(energy->unit, "Joules");
	assert_string_equal(energy->scale, "2.5e-10");
}

static void tracepoints_and_libpfm_names_match_in_any_case(void **state)
{
	LIST(list);

	assert_ok(event_list_add(&list, "XHCI_HCD:urb-*,xhci-hcd:hid,BR_INST_RETIRED.NEAR_CALL:u"));
	assert_event(&list, 0, "xhci_hcd:urb_in", 2, 77);
	assert_event(&list, 1, "xhci_hcd:hid", 2, 78);
	assert_true(assert_event(&list, 2, "cpu_core/br_inst_retired.near_call/u", 4, 0x2c4)
			    ->attributes.exclude_kernel);
}

static void a_group_shares_its_modifiers(void **state)
{
	LIST(list);

	assert_ok(event_list_add(&list, "{faults,cs:k}:u,faults:H"));

	uint32_t group = assert_event(&list, 0, "faults:u", 1, 2)->group;

	assert_int_not_equal(group, 0);
	assert_int_equal(assert_event(&list, 1, "cs:ku", 1, 3)->group, group);
	assert_true(assert_event(&list, 2, "faults:H", 1, 2)->attributes.exclude_guest);
	assert_int_equal(list.events.items[2].group, 0);
}

static struct error *add_and_check(void **state, const char *text)
{
	LIST(list);

	TRY(event_list_add(&list, text));
	return event_list_check_names(&list);
}

static void a_wrong_event_is_explained(void **state)
{
	assert_fails_with(add_and_check(state, "cpu_core/umask=256/"), "does not fit");
	assert_fails_with(add_and_check(state, "cpu_core/umask=x/"), "needs a number");
	assert_fails_with(add_and_check(state, "cpu_core/mask=1/"), "no term 'mask'");
	assert_fails_with(add_and_check(state, "gpu/event=1/"), "no PMU 'gpu'");
	assert_fails_with(add_and_check(state, "cpu_core/event=1"), "closing /");
	assert_fails_with(add_and_check(state, "{cs,{faults}}"), "braces");
	assert_fails_with(add_and_check(state, "cs:z"), "modifiers");
	assert_fails_with(add_and_check(state, " , "), "empty");
}

static void assert_estimate(struct estimate estimate, uint64_t count, uint64_t covered_ns,
			    uint64_t wanted_ns)
{
	assert_int_equal(estimate.status, COUNTER_OK);
	assert_int_equal(estimate.count, count);
	assert_int_equal(estimate.covered_ns, covered_ns);
	assert_int_equal(estimate.wanted_ns, wanted_ns);
}

static void a_multiplexed_count_is_scaled_for_each_descriptor(void **state)
{
	struct tally tally = { 0 }, starved = { 0 };
	LIST(list);

	assert_ok(event_list_add(&list, "cs"));
	assert_estimate(tally_estimate(&list, &tally, 0, true), 0, 0, 0);
	tally_add(&tally, (struct raw_count){ 1000, 400, 100 });
	tally_add(&tally, (struct raw_count){ 10, 400, 400 });
	assert_estimate(tally_estimate(&list, &tally, 0, true), 4010, 500, 800);
	tally_add(&tally, (struct raw_count){ 0, 800, 0 });
	assert_estimate(tally_estimate(&list, &tally, 0, true), 8020, 500, 1600);
	tally_add(&starved, (struct raw_count){ 0, 800, 0 });
	assert_int_equal(tally_estimate(&list, &starved, 0, true).status, COUNTER_NOT_COUNTED);
}

static void time_on_another_kind_of_core_is_not_made_up_for(void **state)
{
	struct tally tallies[3] = { 0 };
	LIST(list);

	assert_ok(event_list_add(&list, "cycles,cpu_atom/branches/"));
	tally_add(&tallies[0], (struct raw_count){ 100, 1000, 100 });
	tally_add(&tallies[1], (struct raw_count){ 1200, 1000, 400 });
	tally_add(&tallies[2], (struct raw_count){ 30, 1000, 200 });
	assert_estimate(tally_estimate(&list, tallies, 0, true), 200, 500, 1000);
	assert_estimate(tally_estimate(&list, tallies, 1, true), 2400, 500, 1000);
	assert_estimate(tally_estimate(&list, tallies, 2, true), 30, 200, 1000);
	/* A descriptor for one CPU is only ever enabled on its own kind. */
	assert_estimate(tally_estimate(&list, tallies, 2, false), 150, 200, 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_hybrid_cpu_has_an_event_for_each_kind_of_core),
		cmocka_unit_test(terms_go_into_the_bits_that_sysfs_names),
		cmocka_unit_test(tracepoints_and_libpfm_names_match_in_any_case),
		cmocka_unit_test(a_group_shares_its_modifiers),
		cmocka_unit_test(a_wrong_event_is_explained),
		cmocka_unit_test(a_multiplexed_count_is_scaled_for_each_descriptor),
		cmocka_unit_test(time_on_another_kind_of_core_is_not_made_up_for),
	};

	return cmocka_run_group_tests(tests, build_tree, remove_tree);
}
