/* What the unwinder asks of a binary. The answers are cached, and take ELF addresses. */
#pragma once
#include "symbols/rule.h"
#include "symbols/x86.h"

/* Valid until the table's next rule is asked for. NULL without memory. */
const struct rule *unwind_table_rule(struct unwind_table *table, uint64_t address);

/* The call that returns to `address`. One that goes through a PLT entry counts as indirect. */
struct call unwind_table_call(struct unwind_table *table, uint64_t address);
