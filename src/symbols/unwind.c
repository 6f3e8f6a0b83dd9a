#include "symbols/unwind.h"

#include "symbols/unwind_table.h"

enum {
	STACK_ALIGNMENT = 16,
	/* Steps that do not move up the stack: off a signal stack, or out of vfork. */
	STALLS_MAX = 4,
	/* A recovered frame is withdrawn if it leads to garbage within this many frames. */
	PROBATION_FRAMES = 3,
	/* i386's __kernel_vsyscall pushes ecx, edx and ebp. */
	VSYSCALL_PUSHED_BYTES = 12,
};

struct walk {
	const struct unwind_input *input;
	struct frame frame;
	struct unwound_frame at;
	bool is_caller; /* the frame made a call, as opposed to being stopped */
	bool is_in_jit; /* no frame since one of generated code has had CFI */
	unsigned int stalls;
};

enum step {
	STEP_BY_RULE,
	STEP_RECOVERED,
	STEP_AT_ROOT,
	STEP_CUT,
	STEP_GARBAGE,
};

static const struct code_region *find_region(const struct walk *walk, uint64_t address)
{
	const struct code_region *last = walk->at.region;

	if (last && address >= last->start && address < last->end)
		return last;
	return walk->input->find_region(walk->input->context, address);
}

enum evidence {
	EVIDENCE_AGAINST,
	EVIDENCE_OTHER_CALL, /* it follows a call to some other place, which may have jumped here */
	EVIDENCE_CODE,	     /* it is in code, whose bytes we do not have */
	EVIDENCE_SOME_CALL,  /* it follows a call that may have gone anywhere */
	EVIDENCE_CALL_TO_HERE /* it follows a call to the stretch of code that we are in */
};

/* Whether the word at `slot` is the return address of a frame that has no CFI. */
static enum evidence weigh(const struct walk *walk, const struct rule *missing, uint64_t slot)
{
	uint64_t address;

	if (!stack_word(walk->input, slot, &address) || !address)
		return EVIDENCE_AGAINST;

	const struct code_region *region = find_region(walk, address - 1), *here = walk->at.region;

	if (!region)
		return EVIDENCE_AGAINST;
	if (!region->table)
		return EVIDENCE_CODE;

	struct call call = unwind_table_call(region->table, address - region->bias);

	if (call.kind != CALL_DIRECT)
		return call.kind == CALL_NONE ? EVIDENCE_AGAINST : EVIDENCE_SOME_CALL;
	if (missing && region->table == here->table && call.target >= missing->gap_start &&
	    call.target <= walk->at.address - here->bias)
		return EVIDENCE_CALL_TO_HERE;
	return EVIDENCE_OTHER_CALL;
}

static bool return_through(struct walk *walk, uint64_t slot)
{
	walk->frame.registers[UNWIND_SP] = slot + stack_word_bytes(walk->input);
	return stack_word(walk->input, slot, &walk->frame.registers[UNWIND_IP]);
}

/* For code that has pushed nothing. */
static bool recover_from_top(struct walk *walk, const struct rule *missing)
{
	uint64_t sp = walk->frame.registers[UNWIND_SP];
	enum evidence evidence = weigh(walk, missing, sp);
	/* A compiler aligns the stack for any call whose target it cannot see. */
	bool is_aligned = walk->input->is_32_bit || (sp + 8) % STACK_ALIGNMENT == 0;

	return (evidence == EVIDENCE_CALL_TO_HERE ||
		(evidence == EVIDENCE_SOME_CALL && is_aligned)) &&
	       return_through(walk, sp);
}

/* We have no copy of the 32-bit vDSO, through which such a process makes its system calls. */
static bool recover_from_vsyscall(struct walk *walk)
{
	const struct unwind_input *input = walk->input;
	uint64_t sp = walk->frame.registers[UNWIND_SP], slot = sp + VSYSCALL_PUSHED_BYTES;

	return input->is_32_bit && input->in_syscall && sp == input->registers[UNWIND_SP] &&
	       weigh(walk, NULL, slot) == EVIDENCE_SOME_CALL &&
	       stack_word(input, sp, &walk->frame.registers[UNWIND_BP]) &&
	       return_through(walk, slot);
}

static bool recover_from_frame_pointer(struct walk *walk, const struct rule *missing)
{
	size_t word_bytes = stack_word_bytes(walk->input);
	/* A JIT's calls go through stubs that jump, and V8 has those in its binary, without CFI. */
	enum evidence needed = walk->is_in_jit ? EVIDENCE_OTHER_CALL : EVIDENCE_CODE;
	uint64_t link, saved;

	/* In code that sets none, the frame pointer is some caller's, and would skip frames. */
	if (!walk->at.region || (missing && !missing->sets_frame_pointer))
		return false;
	if (!frame_get(&walk->frame, UNWIND_BP, &link) || link < walk->frame.registers[UNWIND_SP] ||
	    link % word_bytes || !stack_word(walk->input, link, &saved) ||
	    weigh(walk, missing, link + word_bytes) < needed)
		return false;
	/* Nothing says where the other registers were saved. */
	walk->frame.known = 1U << UNWIND_SP | 1U << UNWIND_IP;
	frame_set(&walk->frame, UNWIND_BP, saved);
	return return_through(walk, link + word_bytes);
}

/* `missing` is NULL if the code has no file. */
static enum step step_without_rule(struct walk *walk, const struct rule *missing)
{
	const struct unwind_input *input = walk->input;
	uint64_t below_entry = input->entry_sp - walk->frame.registers[UNWIND_SP];

	/* A new thread's stack may start with anything, so nothing on it is weighed. */
	if (input->entry_sp && !below_entry)
		return STEP_AT_ROOT;
	if (!walk->is_caller &&
	    ((!missing && recover_from_vsyscall(walk)) || recover_from_top(walk, missing)))
		return STEP_RECOVERED;
	if (recover_from_frame_pointer(walk, missing))
		return STEP_RECOVERED;

	/* Entry code aligns the stack before it calls, and on i386 then pushes arguments. */
	uint64_t slack = input->is_32_bit ? 3 * STACK_ALIGNMENT : STACK_ALIGNMENT;

	return input->entry_sp && below_entry < slack ? STEP_AT_ROOT : STEP_CUT;
}

/* A plain rule that does not move up the stack is wrong, as some in i386 glibc's assembly are. */
static bool may_stall(const struct walk *walk, const struct rule *rule)
{
	return rule && (rule->kind == RULE_SIGNAL || (!walk->is_caller && !rule->only_saves));
}

/* glibc ends clone's rules just before the syscall, which leaves the parent's stack as it was. */
static const struct rule *rule_here(const struct walk *walk)
{
	enum {
		SYSCALL_BYTES = 2
	};
	const struct code_region *region = walk->at.region;
	const struct unwind_input *input = walk->input;
	uint64_t address = walk->at.address - region->bias;
	const struct rule *rule = unwind_table_rule(region->table, address);

	if (!rule || rule->kind != RULE_MISSING || !input->in_syscall ||
	    walk->at.address + 1 != input->registers[UNWIND_IP] ||
	    rule->gap_start != address + 1 - SYSCALL_BYTES)
		return rule;
	return unwind_table_rule(region->table, address - SYSCALL_BYTES);
}

/* Moves on to the caller. `emitted` is the frame as the user will see it. */
static enum step step(struct walk *walk, struct unwound_frame *emitted)
{
	const struct code_region *region = walk->at.region;
	const struct rule *rule = NULL;
	uint64_t sp = walk->frame.registers[UNWIND_SP];
	enum step outcome = STEP_BY_RULE;

	if (region && region->table) {
		rule = rule_here(walk);
		if (!rule)
			return STEP_CUT;
	}

	enum rule_kind kind = rule ? rule->kind : RULE_MISSING;

	walk->is_in_jit = !rule || (walk->is_in_jit && kind == RULE_MISSING);
	if (kind == RULE_ROOT)
		return STEP_AT_ROOT;
	/* A handler returns to the trampoline's first instruction, which follows no call. */
	if (kind == RULE_SIGNAL && walk->is_caller)
		emitted->address++;
	if (kind == RULE_MISSING) {
		outcome = step_without_rule(walk, rule);
		if (outcome != STEP_RECOVERED)
			return outcome;
	} else if (!rule_apply(rule, walk->input, &walk->frame)) {
		return STEP_CUT;
	}
	if (walk->frame.registers[UNWIND_SP] <= sp &&
	    (!may_stall(walk, rule) || ++walk->stalls > STALLS_MAX))
		return STEP_GARBAGE;

	uint64_t ip = walk->frame.registers[UNWIND_IP];

	walk->is_caller = kind != RULE_SIGNAL;
	walk->at.address = ip - walk->is_caller;
	walk->at.region = ip ? find_region(walk, walk->at.address) : NULL;
	return walk->at.region ? outcome : STEP_GARBAGE;
}

static void start(struct walk *walk, const struct unwind_input *input)
{
	*walk = (struct walk){ .input = input };
	for (unsigned int i = 0; i < UNWIND_REGISTERS; i++)
		frame_set(&walk->frame, i,
			  input->is_32_bit ? (uint32_t)input->registers[i] : input->registers[i]);

	/*
	 * A syscall may be its function's last instruction, so look inside it. At the entry point
	 * that is not where the thread has been: execve returns into a new program.
	 */
	bool is_inside = input->in_syscall && walk->frame.registers[UNWIND_SP] != input->entry_sp;

	walk->at.address = walk->frame.registers[UNWIND_IP] - is_inside;
	walk->at.region = find_region(walk, walk->at.address);
}

size_t unwind(const struct unwind_input *input, struct unwound_frame *frames, size_t capacity,
	      bool *complete)
{
	size_t count = 0, before_recovery = 0;
	struct walk walk;

	*complete = false;
	start(&walk, input);
	while (count < capacity) {
		frames[count] = walk.at;
		frames[count].sp = walk.frame.registers[UNWIND_SP];

		enum step outcome = step(&walk, &frames[count++]);

		if (outcome == STEP_RECOVERED)
			before_recovery = count;
		if (outcome == STEP_BY_RULE || outcome == STEP_RECOVERED)
			continue;
		if (outcome == STEP_GARBAGE && before_recovery &&
		    count - before_recovery <= PROBATION_FRAMES)
			return before_recovery;
		*complete = outcome == STEP_AT_ROOT;
		break;
	}
	return count;
}
