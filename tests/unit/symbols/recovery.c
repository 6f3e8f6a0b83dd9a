/* Made-up stacks, for code that has no CFI or odd CFI. */
#include "process.h"
#include "workshop.h"

#include <dlfcn.h>
#include <sys/resource.h>

enum {
	BX = 3,
	BP = 6,
	SP = 0x7008, /* as just after a call */
	GENERATED = 0x9000,
};

struct scene {
	void *folder, *library;
	struct process *process;
	uint64_t stack[64];
};

static uint64_t at(const struct scene *scene, const char *label)
{
	void *address = dlsym(scene->library, label);

	assert_non_null(address);
	return (uintptr_t)address;
}

static void assert_unwinds(struct scene *scene, uint64_t ip, size_t count, bool complete)
{
	struct process *process = scene->process;

	process->registers[UNWIND_IP] = ip;
	process->registers[UNWIND_SP] = SP;
	process->input.memory[0] =
		(struct stack_memory){ SP, (uint8_t *)scene->stack, sizeof(scene->stack) };
	process_unwind(process);
	assert_int_equal(process->count, count);
	assert_int_equal(process->complete, complete);
}

static void the_top_word_counts_only_after_a_call_that_could_lead_here(void **state)
{
	struct scene *scene = *state;

	scene->stack[0] = at(scene, "after_call_to_leaf");
	assert_unwinds(scene, at(scene, "leaf") + 1, 2, true);
	scene->stack[0] = at(scene, "after_indirect_call");
	assert_unwinds(scene, at(scene, "leaf"), 2, true);
	scene->stack[0] = at(scene, "after_call_to_framed");
	assert_unwinds(scene, at(scene, "leaf"), 1, false);
	scene->stack[0] = at(scene, "after_no_call");
	assert_unwinds(scene, at(scene, "leaf"), 1, false);
}

static void a_recovered_frame_that_leads_to_garbage_is_withdrawn(void **state)
{
	struct scene *scene = *state;

	scene->stack[0] = at(scene, "after_call_in_middle");
	scene->stack[2] = at(scene, "after_indirect_call");
	assert_unwinds(scene, at(scene, "leaf"), 3, true);
	scene->stack[2] = 42;
	assert_unwinds(scene, at(scene, "leaf"), 1, false);
}

static void a_frame_pointer_counts_only_in_code_that_sets_one(void **state)
{
	struct scene *scene = *state;

	scene->process->registers[BP] = SP + 3 * 8;
	scene->stack[4] = at(scene, "after_indirect_call");
	assert_unwinds(scene, at(scene, "in_framed"), 2, true);
	assert_unwinds(scene, at(scene, "leaf"), 1, false);
}

static void generated_code_is_followed_by_frame_pointers_but_not_round_a_loop(void **state)
{
	struct scene *scene = *state;
	struct process *process = scene->process;

	process->mappings[process->mapping_count++].region =
		(struct code_region){ GENERATED, GENERATED + 4096 };
	process->registers[BP] = SP + 8;
	scene->stack[1] = SP + 5 * 8;
	scene->stack[2] = GENERATED + 100;
	scene->stack[6] = at(scene, "after_indirect_call");
	assert_unwinds(scene, GENERATED, 3, true);
	scene->stack[1] = SP + 8;
	assert_unwinds(scene, GENERATED, 2, false);
}

static void a_new_thread_is_complete_whatever_is_on_its_stack(void **state)
{
	struct scene *scene = *state;

	scene->process->input.entry_sp = SP;
	scene->stack[0] = at(scene, "after_indirect_call");
	assert_unwinds(scene, at(scene, "leaf"), 1, true);
}

static void a_popped_register_keeps_its_value_without_the_red_zone(void **state)
{
	struct scene *scene = *state;

	scene->process->registers[BX] = SP + 4 * 8;
	scene->stack[0] = at(scene, "after_call_with_cfa_in_rbx");
	scene->stack[4] = at(scene, "after_indirect_call");
	assert_unwinds(scene, at(scene, "after_pop"), 3, true);
}

static void a_signal_trampoline_without_cfi_is_recognised(void **state)
{
	struct scene *scene = *state;
	uint64_t *saved = &scene->stack[1 + offsetof(ucontext_t, uc_mcontext.gregs) / 8];

	scene->stack[0] = at(scene, "bare_trampoline");
	saved[REG_RIP] = at(scene, "after_call_with_cfa_in_rbx");
	saved[REG_RSP] = SP + 50 * 8;
	saved[REG_RBX] = SP + 60 * 8;
	scene->stack[60] = at(scene, "after_indirect_call");
	assert_unwinds(scene, at(scene, "after_pop"), 4, true);
	assert_int_equal(scene->process->frames[1].address, scene->stack[0]);
	assert_int_equal(scene->process->frames[2].address, saved[REG_RIP]);

	/* A signal frame that claims to have interrupted itself. */
	saved[REG_RIP] = scene->stack[0];
	saved[REG_RSP] = SP + 8;
	process_unwind(scene->process);
	assert_in_range(scene->process->count, 2, 10);
}

static void a_return_address_below_the_stack_pointer_is_stale(void **state)
{
	struct scene *scene = *state;
	struct process *process = scene->process;
	uint64_t stale = at(scene, "after_indirect_call");

	process->input.memory[1] = (struct stack_memory){ SP - 8, (uint8_t *)&stale, 8 };
	assert_unwinds(scene, at(scene, "cfa_too_low"), 1, false);
}

static void absurd_cfi_costs_neither_time_nor_memory(void **state)
{
	struct scene *scene = *state;
	struct rusage usage;

	assert_unwinds(scene, at(scene, "endless_expression"), 1, false);
	assert_unwinds(scene, at(scene, "huge_register"), 1, false);
	getrusage(RUSAGE_SELF, &usage);
	assert_in_range(usage.ru_maxrss, 0, 512 << 10);
}

static int set_up(void **state)
{
	struct scene *scene = *state = calloc(1, sizeof(*scene));

	if (!scene || workshop_enter(&scene->folder) < 0)
		return -1;
	shell("gcc -shared -nostdlib $F/shapes.s -o shapes.so");
	scene->library = dlopen("./shapes.so", RTLD_NOW);
	scene->process = process_open(getpid());
	return scene->library ? 0 : -1;
}

static int tear_down(void **state)
{
	AUTO_FREE struct scene *scene = *state;

	process_free(scene->process);
	dlclose(scene->library);
	return workshop_leave(&scene->folder);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_top_word_counts_only_after_a_call_that_could_lead_here),
		TEST(a_recovered_frame_that_leads_to_garbage_is_withdrawn),
		TEST(a_frame_pointer_counts_only_in_code_that_sets_one),
		TEST(generated_code_is_followed_by_frame_pointers_but_not_round_a_loop),
		TEST(a_new_thread_is_complete_whatever_is_on_its_stack),
		TEST(a_popped_register_keeps_its_value_without_the_red_zone),
		TEST(a_signal_trampoline_without_cfi_is_recognised),
		TEST(a_return_address_below_the_stack_pointer_is_stale),
		TEST(absurd_cfi_costs_neither_time_nor_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
