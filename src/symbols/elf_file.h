/*
 * The one way in to an untrusted ELF file. Every read is bounded, and fails once the file has been
 * rewritten. Nothing changes after opening, so threads may share one.
 */
#pragma once
#include "base/array.h"
#include "symbols/binary.h"

#include <elf.h>
#include <time.h>

struct elf_file {
	int fd;
	uint64_t size;
	struct timespec modified;
	size_t word_bytes;
	/* Widened, if the file is ELF32. */
	Elf64_Ehdr header;
	ARRAY(Elf64_Phdr) segments;
	struct build_id build_id;
};

struct binary {
	struct elf_file file;
	char *path;
	int root_fd; /* -1 if the process shares our root */
};

/* Takes over `fd`, even on failure. */
struct error *elf_file_open(int fd, struct elf_file *file);
void elf_file_close(struct elf_file *file);

bool elf_file_read(const struct elf_file *file, uint64_t offset, void *data, size_t size);

/* A copy of a table, followed by a NUL, for the caller to free. NULL if absent or too large. */
void *elf_file_load(const struct elf_file *file, uint64_t offset, uint64_t size);

/* The loaded segment with all of `flags` whose bytes in the file include `address`, or NULL. */
const Elf64_Phdr *elf_file_segment(const struct elf_file *file, uint64_t address, uint32_t flags);

/* Reads what a loaded segment holds at `address` before the program runs. */
bool elf_file_data_at(const struct elf_file *file, uint64_t address, void *data, size_t size);

/* Reads up to `size` bytes of code, as far as its segment goes, and returns how many. */
size_t elf_file_code_at(const struct elf_file *file, uint64_t address, uint8_t *code, size_t size);

/* The same for the code that ends just before `end`. */
size_t elf_file_code_before(const struct elf_file *file, uint64_t end, uint8_t *code, size_t size);

/* Takes the build id from a run of notes. */
void elf_file_read_notes(struct elf_file *file, uint64_t offset, uint64_t size, uint64_t alignment);

/* False once the file has been rewritten in place. */
bool elf_file_is_unchanged(const struct elf_file *file);
