/*
 * The frames of one process's generated code. A frame takes the name that its address has in the
 * perf map at the time, or else the first that it is given later.
 */
#pragma once
#include "target/jit_file.h"
#include "target/namer.h"

struct jit_frame {
	uint64_t address;
	uint32_t id;
};

struct jit {
	struct jit_file file;
	struct map by_entry, by_address; /* frame ids: with a name, and still without */
	ARRAY(struct jit_frame) unnamed;
	uint64_t refreshed_ns;
};

/* Where the names go. */
struct jit_output {
	struct namer *namer;
	struct event_sink *sink;
	uint64_t time_ns;
};

struct error *jit_new(pid_t pid, struct jit **out);

/* Reads what is new in the file, and names the frames that were waiting for it. */
struct error *jit_refresh(struct jit *jit, const struct jit_output *output);

/* The frame at an address, or 0 if it has yet to be defined and added. */
uint32_t jit_find_frame(const struct jit *jit, uint64_t address);
struct error *jit_add_frame(struct jit *jit, const struct jit_output *output,
			    struct jit_frame frame);

void jit_free(struct jit *jit);
DEFINE_AUTO(jit, jit_free)
