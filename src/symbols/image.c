#include "symbols/image.h"

enum {
	IMAGE_MAX_BYTES = 1 << 30,
	SECTION_ALIGNMENT = 16,
	/* libdw may look a little past the end of a damaged section. */
	SECTION_PADDING_BYTES = 16,
};

uint8_t *image_add(struct image *image, const char *name, uint64_t address, uint64_t size)
{
	size_t offset = MAX(image->bytes.count, sizeof(Elf64_Ehdr));

	if (size > IMAGE_MAX_BYTES || offset + size > IMAGE_MAX_BYTES)
		return NULL;

	size_t end = roundup(offset + size + SECTION_PADDING_BYTES, SECTION_ALIGNMENT);
	struct image_section section = { name, address, offset, size };

	if (!array_reserve(&image->bytes, end) || !array_push(&image->sections, section))
		return NULL;
	memset(image->bytes.items + offset + size, 0, end - offset - size);
	image->bytes.count = end;
	return image->bytes.items + offset;
}

uint8_t *image_copy(struct image *image, const char *name, uint64_t address,
		    const struct elf_file *file, const struct extent *extent)
{
	uint8_t *data = image_add(image, name, address, extent->size);

	if (!data || extent_read(file, extent, data))
		return data;
	image->bytes.count = array_last(&image->sections)->offset;
	image->sections.count--;
	return NULL;
}

static void put(uint8_t **at, uint64_t value, size_t size)
{
	*at = mempcpy(*at, &value, size);
}

static bool add_names(struct image *image)
{
	static const char own_name[] = ".shstrtab";
	size_t size = 1 + sizeof(own_name);

	array_for_each(section, &image->sections)
		size += strlen(section->name) + 1;

	char *at = (char *)image_add(image, own_name, 0, size);

	if (!at)
		return false;
	*at = '\0';
	array_for_each(section, &image->sections)
		at = stpcpy(at + 1, section->name);
	return true;
}

/* The two classes order their fields alike, and differ only in the size of a word. */
static void put_section_headers(const struct image *image, uint8_t *at, size_t word_bytes)
{
	size_t name_offset = 1;

	for (size_t i = 0; i < image->sections.count; i++) {
		const struct image_section *section = &image->sections.items[i];

		put(&at, name_offset, 4);
		put(&at, section == array_last(&image->sections) ? SHT_STRTAB : SHT_PROGBITS, 4);
		put(&at, 0, word_bytes); /* flags */
		put(&at, section->address, word_bytes);
		put(&at, section->offset, word_bytes);
		put(&at, section->size, word_bytes);
		put(&at, 0, 8);		 /* link and info */
		put(&at, 1, word_bytes); /* alignment */
		put(&at, 0, word_bytes); /* entry size */
		name_offset += strlen(section->name) + 1;
	}
}

static void put_file_header(struct image *image, const struct elf_file *like, size_t entry_bytes)
{
	uint8_t *at = memset(image->bytes.items, 0, sizeof(Elf64_Ehdr));

	memcpy(at, like->header.e_ident, EI_VERSION);
	at[EI_VERSION] = EV_CURRENT;
	at += EI_NIDENT;
	put(&at, ET_DYN, 2);
	put(&at, like->header.e_machine, 2);
	put(&at, EV_CURRENT, 4);
	at += 2 * like->word_bytes; /* entry point and program headers */
	put(&at, image->bytes.count, like->word_bytes);
	put(&at, 0, 4); /* flags */
	put(&at, like->word_bytes == 8 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr), 2);
	put(&at, 0, 4); /* size and number of program headers */
	put(&at, entry_bytes, 2);
	put(&at, image->sections.count + 1, 2);
	put(&at, image->sections.count, 2);
}

Elf *image_open(struct image *image, const struct elf_file *like)
{
	if (!add_names(image))
		return NULL;

	size_t entry_bytes = like->word_bytes == 8 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
	size_t size = image->bytes.count + (image->sections.count + 1) * entry_bytes;

	if (!array_reserve(&image->bytes, size))
		return NULL;

	uint8_t *null_section = memset(image->bytes.items + image->bytes.count, 0, entry_bytes);

	put_section_headers(image, null_section + entry_bytes, like->word_bytes);
	put_file_header(image, like, entry_bytes);
	elf_version(EV_CURRENT);
	image->elf = elf_memory((char *)image->bytes.items, size);
	return image->elf;
}

void image_free(struct image *image)
{
	elf_end(take_pointer(&image->elf));
	array_free(&image->bytes);
	array_free(&image->sections);
}
