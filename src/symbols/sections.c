#include "symbols/sections.h"

#include "base/bytes.h"
#include "base/text.h"

#include <endian.h>
#include <zlib.h>
#include <zstd.h>

enum {
	COMPRESSION_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which glibc 2.36 lacks */
	/* Real sections stay far below this, and a small file must not cost much memory. */
	EXPANSION_MAX = 200,
};

static Elf64_Shdr parse_section(struct bytes *in, size_t word_bytes)
{
	Elf64_Shdr section;

	section.sh_name = (uint32_t)bytes_number(in, 4);
	section.sh_type = (uint32_t)bytes_number(in, 4);
	section.sh_flags = bytes_number(in, word_bytes);
	section.sh_addr = bytes_number(in, word_bytes);
	section.sh_offset = bytes_number(in, word_bytes);
	section.sh_size = bytes_number(in, word_bytes);
	section.sh_link = (uint32_t)bytes_number(in, 4);
	section.sh_info = (uint32_t)bytes_number(in, 4);
	section.sh_addralign = bytes_number(in, word_bytes);
	section.sh_entsize = bytes_number(in, word_bytes);
	return section;
}

static bool has_contents(const Elf64_Shdr *section)
{
	return section->sh_type != SHT_NOBITS && section->sh_type != SHT_NULL && section->sh_size;
}

static const Elf64_Shdr *section_at(const struct sections *sections, size_t index)
{
	if (index >= sections->headers.count || !has_contents(&sections->headers.items[index]))
		return NULL;
	return &sections->headers.items[index];
}

void sections_read(const struct elf_file *file, struct sections *sections)
{
	size_t size = file->header.e_shnum *
		      (file->word_bytes == 8 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));
	AUTO_FREE void *table = elf_file_load(file, file->header.e_shoff, size);

	*sections = (struct sections){ .file = file };
	for (struct bytes in = bytes_of(table, size); bytes_left(&in);)
		if (!array_push(&sections->headers, parse_section(&in, file->word_bytes)))
			return;

	const Elf64_Shdr *names = section_at(sections, file->header.e_shstrndx);

	sections->names = section_load(sections, names);
	if (names && sections->names)
		sections->names_bytes = names->sh_size;
}

void sections_free(struct sections *sections)
{
	array_free(&sections->headers);
	free(take_pointer(&sections->names));
	sections->names_bytes = 0;
}

const char *section_name(const struct sections *sections, const Elf64_Shdr *section)
{
	return section->sh_name < sections->names_bytes ? sections->names + section->sh_name : "";
}

static bool has_gnu_compression(const char *name)
{
	return text_starts_with(name, ".zdebug_");
}

const Elf64_Shdr *section_named(const struct sections *sections, const char *name)
{
	for (size_t i = 0; i < sections->headers.count; i++) {
		const Elf64_Shdr *section = &sections->headers.items[i];
		const char *own = section_name(sections, section);

		if (has_contents(section) &&
		    (has_gnu_compression(own) ? text_equal(own + 2, name + 1) :
						text_equal(own, name)))
			return section;
	}
	return NULL;
}

const Elf64_Shdr *section_of_type(const struct sections *sections, uint32_t type)
{
	for (size_t i = 0; i < sections->headers.count; i++) {
		const Elf64_Shdr *section = &sections->headers.items[i];

		if (section->sh_type == type && has_contents(section))
			return section;
	}
	return NULL;
}

const Elf64_Shdr *section_linked(const struct sections *sections, const Elf64_Shdr *section)
{
	return section ? section_at(sections, section->sh_link) : NULL;
}

void *section_load(const struct sections *sections, const Elf64_Shdr *section)
{
	return section ? elf_file_load(sections->file, section->sh_offset, section->sh_size) : NULL;
}

bool section_extent(const struct sections *sections, const Elf64_Shdr *section, struct extent *out)
{
	const struct elf_file *file = sections->file;

	if (!section || section->sh_size > file->size)
		return false;
	*out = (struct extent){ section->sh_offset, section->sh_size, section->sh_size };

	bool is_gnu = has_gnu_compression(section_name(sections, section));

	if (!is_gnu && !(section->sh_flags & SHF_COMPRESSED))
		return true;

	uint8_t header[sizeof(Elf64_Chdr)];
	size_t header_bytes = is_gnu ? 12 : 3 * file->word_bytes;
	struct bytes in = bytes_of(header, header_bytes);

	if (header_bytes > section->sh_size ||
	    !elf_file_read(file, section->sh_offset, header, header_bytes))
		return false;
	out->offset += header_bytes;
	out->stored_bytes -= header_bytes;
	out->storage = STORED_ZLIB;
	if (is_gnu) {
		bytes_take(&in, strlen("ZLIB"));
		out->size = be64toh(bytes_number(&in, 8));
		return true;
	}

	uint32_t type = (uint32_t)bytes_number(&in, file->word_bytes);

	out->size = bytes_number(&in, file->word_bytes);
	if (type == COMPRESSION_ZSTD)
		out->storage = STORED_ZSTD;
	return type == ELFCOMPRESS_ZLIB || type == COMPRESSION_ZSTD;
}

bool extent_read(const struct elf_file *file, const struct extent *extent, uint8_t *data)
{
	if (extent->storage == STORED_PLAIN)
		return elf_file_read(file, extent->offset, data, extent->size);

	AUTO_FREE uint8_t *stored = elf_file_load(file, extent->offset, extent->stored_bytes);
	uLongf size = extent->size;

	if (!stored || size / EXPANSION_MAX > extent->stored_bytes)
		return false;
	if (extent->storage == STORED_ZSTD)
		return ZSTD_decompress(data, size, stored, extent->stored_bytes) == size;
	return uncompress(data, &size, stored, extent->stored_bytes) == Z_OK &&
	       size == extent->size;
}
