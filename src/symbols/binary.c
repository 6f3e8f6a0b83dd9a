#include "symbols/binary.h"

#include "base/file.h"
#include "symbols/elf_file.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

DEFINE_AUTO(binary, binary_free)

/* The mount counts too: another namespace may have other files mounted under the same folder. */
static bool is_our_root(int root_fd)
{
	struct statx ours, theirs;

	return statx(AT_FDCWD, "/", 0, STATX_INO | STATX_MNT_ID, &ours) == 0 &&
	       statx(root_fd, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &theirs) == 0 &&
	       ours.stx_mnt_id == theirs.stx_mnt_id && ours.stx_ino == theirs.stx_ino;
}

struct error *binary_open(int fd, const char *path, int root_fd, struct binary **out)
{
	AUTO_CLOSE int owned = fd;
	AUTO(binary) *binary = malloc(sizeof(*binary));

	TRY_ALLOC(binary);
	*binary = (struct binary){ .file.fd = -1, .root_fd = -1, .path = strdup(path) };
	TRY_ALLOC(binary->path);

	struct error *err = elf_file_open(take_fd(&owned), &binary->file);

	if (err)
		return error_wrap(err, "cannot read %s", path);
	/* If this fails, all that is lost is a place to look for debug files. */
	if (root_fd >= 0 && !is_our_root(root_fd))
		binary->root_fd = fcntl(root_fd, F_DUPFD_CLOEXEC, 0);
	*out = take_pointer(&binary);
	return NULL;
}

struct error *binary_open_vdso(struct binary **out)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes it as a number. */
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return error_new("this kernel has no vDSO");

	/* The image ends with its section headers. As a file, it is read like any other binary. */
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	AUTO_CLOSE int fd = memfd_create("vdso", MFD_CLOEXEC);

	if (fd < 0 || !write_all(fd, header, size))
		return error_from_errno("cannot copy the vDSO");
	return binary_open(take_fd(&fd), "[vdso]", -1, out);
}

const struct build_id *binary_build_id(const struct binary *binary)
{
	return &binary->file.build_id;
}

bool binary_load_bias(const struct binary *binary, uint64_t start, uint64_t file_offset,
		      uint64_t *bias)
{
	uint64_t page_mask = (uint64_t)getpagesize() - 1;
	bool found = false;

	/*
	 * Segments may share a page of the file, so only executable ones count. If two of those
	 * do, a mapping that starts at the shared page is the later one's.
	 */
	for (size_t i = 0; i < binary->file.segments.count; i++) {
		const Elf64_Phdr *segment = &binary->file.segments.items[i];

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) ||
		    file_offset < (segment->p_offset & ~page_mask) ||
		    file_offset >= segment->p_offset + segment->p_filesz)
			continue;
		*bias = start - file_offset - (segment->p_vaddr - segment->p_offset);
		found = true;
	}
	return found;
}

bool binary_holds_data(const struct binary *binary, uint64_t address)
{
	array_for_each(segment, &binary->file.segments)
		if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_W | PF_X)) == PF_W &&
		    address - segment->p_vaddr < segment->p_memsz)
			return true;
	return false;
}

bool binary_has_changed(const struct binary *binary)
{
	return !elf_file_is_unchanged(&binary->file);
}

void binary_free(struct binary *binary)
{
	if (!binary)
		return;
	elf_file_close(&binary->file);
	close_fd(&binary->root_fd);
	free(binary->path);
	free(binary);
}
