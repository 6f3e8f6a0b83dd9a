/*
 * Names frames on a thread of its own. Reading DWARF can take seconds, and the rings would
 * overflow if the capture loop waited for it.
 */
#pragma once
#include "symbols/names.h"
#include "target/sink.h"

struct namer;

/* The program is name_kernel_address(), and must outlive the namer. */
struct error *namer_start(int kernel_program_fd, struct namer **out);

/* Asks for a frame's names. `binary` is NULL for the kernel. False if too many are waiting. */
bool namer_ask(struct namer *namer, const struct binary *binary, uint32_t frame, uint64_t address);

/* Takes over a binary, and frees it once the frames that were asked for have their names. */
void namer_retire(struct namer *namer, struct binary *binary);

/* Emits at once the names of a frame that the caller knows itself. */
struct error *namer_tell(struct namer *namer, struct event_sink *sink, uint64_t time_ns,
			 uint32_t frame, const struct source_place *place);

/* Emits the names that are ready. With `wait`, that is all of them. */
struct error *namer_collect(struct namer *namer, struct event_sink *sink, uint64_t time_ns,
			    bool wait);

void namer_free(struct namer *namer);
