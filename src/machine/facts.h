/* The hardware and its budgets, as the properties that every recording carries. */
#pragma once
#include "machine/hardware.h"

#include <stddef.h>

enum {
	MACHINE_FACTS_MAX = 32
};

struct machine_fact {
	const char *key; /* such as "hardware.cpu_model" or "budget.host_bytes" */
	char value[128];
};

/* Returns how many it listed. What is unknown is left out. */
size_t machine_facts(const struct hardware *hardware, struct machine_fact facts[MACHINE_FACTS_MAX]);
