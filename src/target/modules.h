/* The binaries that the target has mapped: each is opened once, and shared by its processes. */
#pragma once
#include "base/array.h"
#include "base/map.h"
#include "symbols/cpython.h"
#include "symbols/unwind.h"
#include "target/namer.h"

/* An executable mapping, as perf or /proc reports it. */
struct mapping_report {
	uint64_t start, end, offset;
	const char *path;
	struct build_id build_id;
	uint64_t device, inode; /* only where there is no build id */
	pid_t owners[4];	/* its process, then ancestors that may outlive it; 0 for none */
};

struct module {
	char *path;
	enum module_kind kind;
	struct binary *binary; /* NULL if there is no file, or it could not be opened */
	struct unwind_table *table;
	struct cpython cpython;
	uint64_t key;
	uint32_t id;	/* in the recording; 0 until a frame needs it */
	uint32_t users; /* mappings */
};

struct modules {
	struct namer *namer;
	ARRAY(struct module *) all;
	struct map by_key;
	size_t sweep_at;
};

/* Finds or opens a mapping's module. It stays valid while it has users. */
struct error *modules_get(struct modules *modules, const struct mapping_report *report,
			  struct module **out);

void modules_free(struct modules *modules);
