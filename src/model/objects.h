/* What threads wait on: files, pipes, sockets and locks. They are numbered from 1. */
#pragma once
#include "base/array.h"
#include "base/map.h"
#include "base/set.h"
#include "wire/values.h"

struct model;
struct wait;

/*
 * One address in two processes is two objects, and one place in shared memory is one, wherever each
 * process has it mapped.
 */
struct object {
	uint64_t home;	/* a process, a shared file, or 0 for a descriptor's object */
	uint64_t place; /* an address, an offset in that file, or the recording's id */
	uint64_t is_shared;

	const char
		*name; /* a path, a peer, a symbol or an address; NULL if it was never described */
	const char
		*description; /* the name, with the first waiter's place if it is only an address */
	enum object_kind kind;
	uint32_t peer_pid;
	uint32_t process;
	uint64_t address; /* of a lock, in `process`; 0 for anything else */
	bool has_symbol;
	uint64_t first_wait_ns;
	uint32_t first_stack;
};

struct objects {
	struct set all;
	struct set futexes;
	struct map by_arrival; /* descriptions that depend on who ended the wait */
};

void objects_init(struct objects *objects);
void objects_free(struct objects *objects);

static inline const struct object *object_at(const struct objects *objects, uint32_t number)
{
	return set_item(&objects->all, number);
}

/* The name of the object that the recording calls `id`, or NULL. */
const char *object_name(const struct model *model, uint32_t id);

/* The name of an address that a thread's process waited on or woke: its symbol, or NULL. */
const char *futex_symbol(const struct model *model, uint32_t thread, uint64_t address);

/* What the wait was on, in words, or NULL. The model owns the text. */
const char *wait_object(const struct model *model, const struct wait *wait);
