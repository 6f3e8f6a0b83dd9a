/*
 * An ELF image that some process has mapped. The file is untrusted, and may be rewritten while it
 * is open, so it is read and never mapped. A binary does not change once it is open, and so
 * several threads may share one.
 */
#pragma once
#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum {
	BUILD_ID_MAX_BYTES = 20
};

struct build_id {
	uint8_t size; /* 0 if there is none */
	uint8_t bytes[BUILD_ID_MAX_BYTES];
};

struct binary;

/*
 * Reads only the headers, so it is quick. Takes over `fd`, even on failure. `path` is the name
 * that the process knew; it and `root_fd` (the process's root folder, or -1; it stays the
 * caller's) serve to find separate debug files.
 */
struct error *binary_open(int fd, const char *path, int root_fd, struct binary **out);

/* This process's own vDSO, which is that of every 64-bit process on the machine. */
struct error *binary_open_vdso(struct binary **out);

const struct build_id *binary_build_id(const struct binary *binary);

/* What to subtract from an address in an executable mapping to get the ELF's own address. */
bool binary_load_bias(const struct binary *binary, uint64_t start, uint64_t file_offset,
		      uint64_t *bias);

/* Whether one of the ELF's own addresses is in its writable data, which includes .bss. */
bool binary_holds_data(const struct binary *binary, uint64_t address);

/* Whether the file has been rewritten since it was opened, so that nothing more can be read. */
bool binary_has_changed(const struct binary *binary);

void binary_free(struct binary *binary);
