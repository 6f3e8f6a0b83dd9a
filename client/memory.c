/* Hands out the rings and the labels of the process's memory. */
#include "machine/budget.h"
#include "process.h"

#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
	LABEL_SLOTS = 2 * CLIENT_LABELS
};

static struct {
	uint32_t allocated[CLIENT_RINGS]; /* events */
	bool is_taken[CLIENT_RINGS];
	uint16_t label_slots[LABEL_SLOTS]; /* by hash: 1 + an index */
	uint64_t earlier_drops;		   /* of rings that began again */
} book;

size_t memory_size_bytes(uint64_t most_bytes)
{
	struct rlimit address_space = { RLIM_INFINITY };
	size_t size_bytes = CLIENT_MEMORY_BYTES;
	struct hardware hardware;
	struct budgets budgets;

	hardware_discover_memory("", &hardware);
	budgets_derive(&hardware, &budgets);
	if (budgets.span_buffers_bytes &&
	    budgets.span_buffers_bytes < size_bytes - sizeof(struct client_memory))
		size_bytes = sizeof(struct client_memory) + budgets.span_buffers_bytes;
	getrlimit(RLIMIT_AS, &address_space);
	while (size_bytes > most_bytes || size_bytes > address_space.rlim_cur / 16)
		size_bytes /= 2;
	return size_bytes & ~(size_t)(CLIENT_PAGE_BYTES - 1);
}

int memory_map(int fd, size_t size_bytes)
{
	if (size_bytes <= sizeof(struct client_memory))
		return -ENOMEM;

	/* Most of it stays inaccessible, so that it costs nothing even after mlockall(). */
	struct client_memory *memory =
		mmap(NULL, size_bytes, PROT_NONE, fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED,
		     fd, 0);

	if (memory == MAP_FAILED)
		return -errno;
	if (mprotect(memory, sizeof(*memory), PROT_READ | PROT_WRITE)) {
		munmap(memory, size_bytes);
		return -ENOMEM;
	}
	madvise(memory, size_bytes, MADV_DONTDUMP);
	memory->is_off = true;
	memory->wanted = process.settings;
	STORE(memory->magic, CLIENT_MAGIC);
	process.memory = memory;
	process.size_bytes = size_bytes;
	process.used_bytes = sizeof(*memory);
	return 0;
}

void memory_forget(void)
{
	if (process.memory)
		munmap(process.memory, process.size_bytes);
	process.memory = NULL;
	memset(&book, 0, sizeof(book));
}

static struct client_ring *take(uint32_t index, uint32_t session, uint32_t capacity)
{
	struct client_ring *ring = &process.memory->rings[index];

	book.is_taken[index] = true;
	if (ring->session != session) {
		book.earlier_drops += ring->dropped;
		ring->head = ring->tail = ring->dropped = 0;
		ring->capacity = capacity;
		STORE(ring->session, session);
	}
	return ring;
}

static bool add_ring(uint32_t capacity)
{
	struct client_memory *memory = process.memory;
	size_t bytes = (capacity * sizeof(struct client_event) + CLIENT_PAGE_BYTES - 1) &
		       ~(size_t)(CLIENT_PAGE_BYTES - 1);

	if (memory->ring_count == CLIENT_RINGS || bytes > process.size_bytes - process.used_bytes ||
	    mprotect((char *)memory + process.used_bytes, bytes, PROT_READ | PROT_WRITE))
		return false;
	memory->rings[memory->ring_count].offset = process.used_bytes;
	book.allocated[memory->ring_count] = capacity;
	process.used_bytes += bytes;
	STORE(memory->ring_count, memory->ring_count + 1);
	return true;
}

/* A thread that ends passes its ring on, once the reader has emptied it. */
struct client_ring *memory_claim_ring(uint32_t session, uint32_t capacity)
{
	uint32_t count = process.memory->ring_count;

	for (uint32_t i = 0; i < count; i++) {
		const struct client_ring *ring = &process.memory->rings[i];

		if (!book.is_taken[i] && book.allocated[i] >= capacity &&
		    (ring->session != session || LOAD(ring->tail) == ring->head))
			return take(i, session, capacity);
	}
	return add_ring(capacity) ? take(count, session, capacity) : NULL;
}

void memory_release_ring(const struct client_ring *ring)
{
	book.is_taken[ring - process.memory->rings] = false;
}

uint64_t wallpath_dropped(void)
{
	if (!LOAD(process.has_started) || !process.memory)
		return 0;

	uint64_t total = LOAD(book.earlier_drops) + LOAD(process.memory->dropped);

	for (uint32_t i = 0; i < LOAD(process.memory->ring_count); i++)
		total += LOAD(process.memory->rings[i].dropped);
	return total;
}

bool memory_is_constant(const char *text)
{
	const ElfW(Phdr) *segments = (const void *)getauxval(AT_PHDR);
	uintptr_t address = (uintptr_t)text;

	for (size_t i = 0, count = getauxval(AT_PHNUM); i < count; i++) {
		const ElfW(Phdr) *segment = &segments[i];

		/* If there is one, it comes before those that are loaded. */
		if (segment->p_type == PT_PHDR)
			address -= (uintptr_t)segments - segment->p_vaddr;
		if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) &&
		    address - segment->p_vaddr < segment->p_memsz)
			return true;
	}
	return false;
}

static uint32_t hash_text(uint32_t hash, const char *text, size_t most)
{
	for (size_t i = 0; i < most && text[i]; i++)
		hash = (hash ^ (uint8_t)text[i]) * 16777619;
	return hash * 16777619;
}

/* The slot that holds the label, or the free one where it belongs. */
static uint16_t *probe(const char *scope, const char *name, uint16_t *found)
{
	uint32_t at = hash_text(hash_text(2166136261, scope, WALLPATH_SCOPE_MAX), name,
				WALLPATH_NAME_MAX);

	for (;; at++) {
		uint16_t *slot = &book.label_slots[at % LABEL_SLOTS];

		*found = LOAD(*slot);
		if (!*found || label_is(&process.memory->labels[*found - 1], scope, name))
			return slot;
	}
}

int memory_find_label(const char *scope, const char *name)
{
	struct client_memory *memory = process.memory;
	uint16_t found;

	probe(scope, name, &found);
	if (found || LOAD(memory->label_count) == CLIENT_LABELS)
		return found - 1;
	pthread_mutex_lock(&process.lock);

	uint16_t *slot = probe(scope, name, &found);

	if (!found && memory->label_count < CLIENT_LABELS) {
		struct client_label *label = &memory->labels[memory->label_count];

		memcpy(label->scope, scope, strnlen(scope, WALLPATH_SCOPE_MAX));
		memcpy(label->name, name, strnlen(name, WALLPATH_NAME_MAX));
		found = (uint16_t)(memory->label_count + 1);
		STORE(*slot, found);
		STORE(memory->label_count, found);
	}
	pthread_mutex_unlock(&process.lock);
	return found - 1;
}
