#include "symbols/elf_file.h"

#include "base/bytes.h"
#include "base/file.h"

#include <sys/stat.h>

enum {
	SEGMENTS_MAX = 256,
	NOTES_MAX_BYTES = 64 << 10,
	TABLE_MAX_BYTES = 256 << 20,
};

/* Not ctime: unlinking changes that, and leaves the contents as they were. */
bool elf_file_is_unchanged(const struct elf_file *file)
{
	struct stat status;

	return fstat(file->fd, &status) == 0 && (uint64_t)status.st_size == file->size &&
	       status.st_mtim.tv_sec == file->modified.tv_sec &&
	       status.st_mtim.tv_nsec == file->modified.tv_nsec;
}

static bool holds(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	return offset <= file->size && size <= file->size - offset;
}

bool elf_file_read(const struct elf_file *file, uint64_t offset, void *data, size_t size)
{
	/* A write sets the time before it changes any byte, so the check comes after the read. */
	return holds(file, offset, size) &&
	       read_at(file->fd, data, size, offset) == (ssize_t)size &&
	       elf_file_is_unchanged(file);
}

void *elf_file_load(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	if (size > TABLE_MAX_BYTES || !holds(file, offset, size))
		return NULL;

	AUTO_FREE char *data = malloc(size + 1);

	if (!data || !elf_file_read(file, offset, data, size))
		return NULL;
	data[size] = '\0';
	return take_pointer(&data);
}

const Elf64_Phdr *elf_file_segment(const struct elf_file *file, uint64_t address, uint32_t flags)
{
	for (size_t i = 0; i < file->segments.count; i++) {
		const Elf64_Phdr *segment = &file->segments.items[i];

		if (segment->p_type == PT_LOAD && (segment->p_flags & flags) == flags &&
		    address - segment->p_vaddr < segment->p_filesz)
			return segment;
	}
	return NULL;
}

bool elf_file_data_at(const struct elf_file *file, uint64_t address, void *data, size_t size)
{
	const Elf64_Phdr *segment = elf_file_segment(file, address, 0);

	return segment && size <= segment->p_filesz - (address - segment->p_vaddr) &&
	       elf_file_read(file, segment->p_offset + (address - segment->p_vaddr), data, size);
}

size_t elf_file_code_at(const struct elf_file *file, uint64_t address, uint8_t *code, size_t size)
{
	const Elf64_Phdr *segment = elf_file_segment(file, address, PF_X);

	if (!segment)
		return 0;

	uint64_t within = address - segment->p_vaddr;

	size = MIN(size, segment->p_filesz - within);
	return elf_file_read(file, segment->p_offset + within, code, size) ? size : 0;
}

size_t elf_file_code_before(const struct elf_file *file, uint64_t end, uint8_t *code, size_t size)
{
	const Elf64_Phdr *segment = elf_file_segment(file, end - 1, PF_X);

	if (!segment)
		return 0;

	uint64_t within = end - segment->p_vaddr;

	size = MIN(size, within);
	return elf_file_read(file, segment->p_offset + within - size, code, size) ? size : 0;
}

void elf_file_read_notes(struct elf_file *file, uint64_t offset, uint64_t size, uint64_t alignment)
{
	size = MIN(size, NOTES_MAX_BYTES);

	AUTO_FREE uint8_t *notes = file->build_id.size ? NULL : elf_file_load(file, offset, size);
	struct bytes in = bytes_of(notes, size);
	size_t mask = alignment == 8 ? 7 : 3;

	while (bytes_left(&in)) {
		size_t name_bytes = bytes_number(&in, 4);
		size_t id_bytes = bytes_number(&in, 4);
		uint64_t type = bytes_number(&in, 4);
		const char *name = bytes_take(&in, name_bytes);

		bytes_take(&in, (size_t)(notes - in.at) & mask);

		const uint8_t *id = bytes_take(&in, id_bytes);

		if (name && id && type == NT_GNU_BUILD_ID && name_bytes == sizeof(ELF_NOTE_GNU) &&
		    memcmp(name, ELF_NOTE_GNU, name_bytes) == 0 && id_bytes <= BUILD_ID_MAX_BYTES) {
			file->build_id.size = (uint8_t)id_bytes;
			memcpy(file->build_id.bytes, id, id_bytes);
			return;
		}
		bytes_take(&in, (size_t)(notes - in.at) & mask);
	}
}

static struct error *read_header(struct elf_file *file)
{
	Elf64_Ehdr *header = &file->header;

	if (!elf_file_read(file, 0, header, sizeof(*header)) ||
	    memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
		return error_new("not an ELF file");

	uint8_t class = header->e_ident[EI_CLASS];

	if (header->e_ident[EI_DATA] != ELFDATA2LSB || (class != ELFCLASS32 && class != ELFCLASS64))
		return error_new("an ELF file for another kind of machine");
	file->word_bytes = class == ELFCLASS64 ? 8 : 4;
	if (class == ELFCLASS32) {
		Elf32_Ehdr narrow;

		memcpy(&narrow, header, sizeof(narrow));
		header->e_entry = narrow.e_entry;
		header->e_phoff = narrow.e_phoff;
		header->e_shoff = narrow.e_shoff;
		/* From here on, the two classes have the same fields. */
		memcpy((char *)header + offsetof(Elf64_Ehdr, e_flags),
		       (char *)&narrow + offsetof(Elf32_Ehdr, e_flags),
		       sizeof(narrow) - offsetof(Elf32_Ehdr, e_flags));
	}
	return NULL;
}

static Elf64_Phdr parse_segment(struct bytes *in, size_t word_bytes)
{
	Elf64_Phdr segment = { .p_type = (uint32_t)bytes_number(in, 4) };

	if (word_bytes == 8)
		segment.p_flags = (uint32_t)bytes_number(in, 4);
	segment.p_offset = bytes_number(in, word_bytes);
	segment.p_vaddr = bytes_number(in, word_bytes);
	segment.p_paddr = bytes_number(in, word_bytes);
	segment.p_filesz = bytes_number(in, word_bytes);
	segment.p_memsz = bytes_number(in, word_bytes);
	if (word_bytes == 4)
		segment.p_flags = (uint32_t)bytes_number(in, 4);
	segment.p_align = bytes_number(in, word_bytes);
	return segment;
}

static struct error *read_segments(struct elf_file *file)
{
	size_t count = file->header.e_phnum;
	size_t size = count * (file->word_bytes == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr));
	AUTO_FREE void *table =
		count <= SEGMENTS_MAX ? elf_file_load(file, file->header.e_phoff, size) : NULL;

	if (!table)
		return error_new("its program headers are damaged");
	for (struct bytes in = bytes_of(table, size); bytes_left(&in);) {
		Elf64_Phdr segment = parse_segment(&in, file->word_bytes);

		if (segment.p_type == PT_NOTE)
			elf_file_read_notes(file, segment.p_offset, segment.p_filesz,
					    segment.p_align);
		TRY_ALLOC(array_push(&file->segments, segment));
	}
	return NULL;
}

static struct error *read_headers(struct elf_file *file)
{
	struct stat status;

	if (fstat(file->fd, &status) < 0)
		return error_from_errno("cannot examine it");
	if (!S_ISREG(status.st_mode))
		return error_new("not a regular file");
	file->size = (uint64_t)status.st_size;
	file->modified = status.st_mtim;
	TRY(read_header(file));
	return read_segments(file);
}

struct error *elf_file_open(int fd, struct elf_file *file)
{
	*file = (struct elf_file){ .fd = fd };

	struct error *err = read_headers(file);

	if (err)
		elf_file_close(file);
	return err;
}

void elf_file_close(struct elf_file *file)
{
	close_fd(&file->fd);
	array_free(&file->segments);
}
