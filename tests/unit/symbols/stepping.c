/*
 * Unwinds a child at every instruction of its life. The truth is a shadow stack, kept by watching
 * it call and return.
 */
#include "process.h"
#include "workshop.h"

#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

enum {
	INSTRUCTION_MAX_BYTES = 15,
	CODE_SEGMENT_32_BIT = 0x23
};

struct shadow {
	uint64_t returns[FRAMES_MAX];
	size_t depth;
	uint64_t ip, sp;
};

static void take_registers(struct process *process)
{
	struct user_regs_struct user;

	assert_int_equal(ptrace(PTRACE_GETREGS, process->pid, NULL, &user), 0);

	const uint64_t ordered[] = { user.rax, user.rdx, user.rcx, user.rbx, user.rsi, user.rdi,
				     user.rbp, user.rsp, user.r8,  user.r9,  user.r10, user.r11,
				     user.r12, user.r13, user.r14, user.r15, user.rip };

	memcpy(process->registers, ordered, sizeof(ordered));
	process->input.is_32_bit = user.cs == CODE_SEGMENT_32_BIT;
	process->input.in_syscall = (int64_t)user.orig_rax >= 0;
	if (!process->input.entry_sp)
		process->input.entry_sp = user.rsp;
	process_copy_stack(
		process, 0, user.rsp,
		MIN(process->input.entry_sp - user.rsp + 2 * RED_ZONE_BYTES, COPY_BYTES));
	if (process->input.in_syscall)
		process_read_mappings(process);
}

static void follow(struct shadow *shadow, const struct process *process)
{
	uint64_t ip = process->registers[UNWIND_IP], sp = process->registers[UNWIND_SP], top = 0;
	size_t word_bytes = process->input.is_32_bit ? 4 : 8;

	memcpy(&top, process->copies[0] + RED_ZONE_BYTES, word_bytes);
	if (shadow->depth && ip == shadow->returns[shadow->depth - 1] && sp > shadow->sp)
		shadow->depth--;
	else if (sp == shadow->sp - word_bytes && top != ip &&
		 top - shadow->ip - 1 < INSTRUCTION_MAX_BYTES)
		shadow->returns[shadow->depth++] = top;
	shadow->ip = ip;
	shadow->sp = sp;
}

static bool agrees(const struct shadow *shadow, const struct process *process)
{
	if (process->count > shadow->depth + 1 ||
	    (process->complete && process->count != shadow->depth + 1))
		return false;
	for (size_t i = 1; i < process->count; i++)
		if (process->frames[i].address + 1 != shadow->returns[shadow->depth - i])
			return false;
	return true;
}

static bool single_step(pid_t child)
{
	int status;

	ptrace(PTRACE_SINGLESTEP, child, NULL, NULL);
	return waitpid(child, &status, 0) == child && WIFSTOPPED(status);
}

static void assert_never_wrong(size_t cut_max)
{
	char program[] = "./tour", *arguments[] = { program, NULL };
	struct shadow shadow = { 0 };
	size_t steps = 0, wrong = 0, cut = 0;
	pid_t child = fork();
	int status;

	if (!child) {
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
			execve(program, arguments, arguments + 1);
		_exit(1);
	}
	/* A kernel may forbid tracing, or have no 32-bit support. */
	if (waitpid(child, &status, 0) != child || !WIFSTOPPED(status))
		skip();
	ptrace(PTRACE_SETOPTIONS, child, NULL, PTRACE_O_EXITKILL);

	AUTO(process) *process = process_open(child);

	do {
		take_registers(process);
		follow(&shadow, process);
		process_unwind(process);
		steps++;
		cut += !process->complete;
		if (!agrees(&shadow, process) && ++wrong < 10)
			print_error("wrong at %#lx in its binary\n",
				    shadow.ip - process->frames[0].region->bias);
	} while (single_step(child));
	print_message("%zu instructions, %zu cut\n", steps, cut);
	assert_true(steps > 50);
	assert_int_equal(wrong, 0);
	assert_in_range(cut, 0, cut_max);
}

/* The few cuts are in start-up stubs that have no CFI, while they have something pushed. */
static void a_dynamic_program_is_right_at_every_instruction(void **state)
{
	shell("gcc -O2 -s -Wl,-z,lazy $F/tour.c -o tour");
	assert_never_wrong(50);
}

static void a_static_program_is_right_at_every_instruction(void **state)
{
	shell("gcc -O2 -s -static $F/tour.c -o tour");
	assert_never_wrong(100);
}

static void a_32_bit_program_is_right_at_every_instruction(void **state)
{
	shell("gcc -O2 -m32 -DBARE -static -nostdlib $F/tour.c -o tour");
	assert_never_wrong(0);
}

static void debug_frame_serves_where_there_is_no_eh_frame(void **state)
{
	shell("gcc -O2 -m32 -DBARE -static -nostdlib -g -gz -fno-asynchronous-unwind-tables "
	      "$F/tour.c -o tour; objcopy -R .eh_frame tour");
	assert_never_wrong(0);
}

static void section_headers_are_not_needed(void **state)
{
	shell("gcc -O2 -m32 -DBARE -static -nostdlib -Wl,--eh-frame-hdr $F/tour.c -o tour;"
	      "dd if=/dev/zero of=tour bs=1 seek=46 count=6 conv=notrunc status=none");
	assert_never_wrong(0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WORKSHOP_TEST(a_dynamic_program_is_right_at_every_instruction),
		WORKSHOP_TEST(a_static_program_is_right_at_every_instruction),
		WORKSHOP_TEST(a_32_bit_program_is_right_at_every_instruction),
		WORKSHOP_TEST(debug_frame_serves_where_there_is_no_eh_frame),
		WORKSHOP_TEST(section_headers_are_not_needed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
