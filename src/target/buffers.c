#include "target/buffers.h"

#include "target/perf_event.h"

#include <bpf/bpf.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <time.h>

enum {
	MAPPINGS_BUFFER_BYTES = 512 << 10,
	/* Telling the kernel of each record would bounce a cache line between CPUs. */
	RELEASE_BYTES = 256 << 10,
};

struct view {
	void *start;
	size_t size;
};

struct buffer {
	int ring_fd; /* -1 for a perf buffer */
	struct view views[2];
	const char *data;
	uint64_t size;
	__u64 *produced, *consumed; /* shared with the kernel */
	uint64_t at, end;
	uint64_t next_ns;
};

struct buffers {
	ARRAY(struct buffer) all;
	ARRAY(struct buffer *) active;
	struct perf_events mappings;
	int epoll_fd;
	uint64_t
		joined[(UINT16_MAX + 1) / sizeof(uint64_t)]; /* a perf record that wrapped around */
};

static struct error *map_view(struct view *view, int fd, size_t size, int protection, off_t offset)
{
	void *start = mmap(NULL, size, protection, MAP_SHARED, fd, offset);

	if (start == MAP_FAILED)
		return error_hint(error_from_errno("cannot map a kernel buffer"),
				  "raise `ulimit -l`, or run with CAP_IPC_LOCK");
	*view = (struct view){ start, size };
	return NULL;
}

static struct error *watch(struct buffers *buffers, int fd)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };

	if (epoll_ctl(buffers->epoll_fd, EPOLL_CTL_ADD, fd, &event))
		return error_from_errno("cannot watch a kernel buffer");
	return NULL;
}

static struct error *add_ring(struct buffers *buffers, uint32_t size)
{
	TRY_ALLOC(array_push(&buffers->all, (struct buffer){ .size = size }));

	struct buffer *ring = array_last(&buffers->all);

	ring->ring_fd = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "wallpath_ring", 0, 0, size, NULL);
	if (ring->ring_fd < 0)
		return error_from_errno("cannot create a ring of %u MiB", size >> 20);
	/* The kernel maps the data twice in a row, so a record never wraps. */
	TRY(map_view(&ring->views[0], ring->ring_fd, PAGE_BYTES, PROT_READ | PROT_WRITE, 0));
	TRY(map_view(&ring->views[1], ring->ring_fd, PAGE_BYTES + 2 * (size_t)size, PROT_READ,
		     PAGE_BYTES));
	ring->consumed = ring->views[0].start;
	ring->produced = ring->views[1].start;
	ring->data = (char *)ring->views[1].start + PAGE_BYTES;
	return watch(buffers, ring->ring_fd);
}

/* The kernel waits for a grace period after each update of a map of maps, but once for a batch. */
static struct error *publish_rings(struct buffers *buffers, int rings_map_fd)
{
	uint32_t count = (uint32_t)buffers->all.count;
	AUTO_FREE uint32_t *indexes = calloc(count + 1, sizeof(*indexes));
	AUTO_FREE int *fds = calloc(count + 1, sizeof(*fds));

	TRY_ALLOC(indexes && fds);
	for (uint32_t i = 0; i < count; i++) {
		indexes[i] = i;
		fds[i] = buffers->all.items[i].ring_fd;
	}
	if (bpf_map_update_batch(rings_map_fd, indexes, fds, &count, NULL))
		return error_from_errno("cannot hand the rings to BPF");
	return NULL;
}

static struct error *add_mapping_buffers(struct buffers *buffers)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attributes),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = true,
		.mmap = true,
		.mmap2 = true,
		.build_id = true,
		.comm = true,
		.comm_exec = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
		.watermark = true,
		.wakeup_watermark = MAPPINGS_BUFFER_BYTES / 4,
	};

	TRY(perf_events_open(&buffers->mappings, &attributes, "follow mappings"));
	array_for_each(fd, &buffers->mappings.fds) {
		TRY_ALLOC(array_push(
			&buffers->all,
			(struct buffer){ .ring_fd = -1, .size = MAPPINGS_BUFFER_BYTES }));

		struct buffer *buffer = array_last(&buffers->all);

		TRY(map_view(&buffer->views[0], *fd, PAGE_BYTES + buffer->size,
			     PROT_READ | PROT_WRITE, 0));

		struct perf_event_mmap_page *control = buffer->views[0].start;

		buffer->produced = &control->data_head;
		buffer->consumed = &control->data_tail;
		buffer->data = (char *)control + PAGE_BYTES;
		TRY(watch(buffers, *fd));
	}
	return NULL;
}

struct error *buffers_open(const struct target_config *config, int rings_map_fd,
			   struct buffers **out)
{
	AUTO(buffers) *buffers = calloc(1, sizeof(*buffers));

	TRY_ALLOC(buffers);
	buffers->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (buffers->epoll_fd < 0)
		return error_from_errno("cannot watch the kernel's buffers");
	for (uint32_t cpu = 0; cpu < config->cpus; cpu += config->cpus_per_ring)
		TRY(add_ring(buffers, config->ring_bytes));
	TRY(publish_rings(buffers, rings_map_fd));
	TRY(add_mapping_buffers(buffers));
	TRY_ALLOC(array_reserve(&buffers->active, buffers->all.count));
	*out = take_pointer(&buffers);
	return NULL;
}

int buffers_fd(const struct buffers *buffers)
{
	return buffers->epoll_fd;
}

static const void *buffer_at(const struct buffer *buffer, uint64_t position)
{
	return buffer->data + (position & (buffer->size - 1));
}

static uint32_t ring_length(const struct buffer *ring)
{
	return __atomic_load_n((const uint32_t *)buffer_at(ring, ring->at), __ATOMIC_ACQUIRE);
}

static void ring_advance(struct buffer *ring, uint32_t size)
{
	ring->at += (BPF_RINGBUF_HDR_SZ + size + 7) & ~7U;
}

/* Finds the time of the buffer's next record. False if the kernel is still writing it. */
static bool peek(struct buffer *buffer)
{
	buffer->next_ns = UINT64_MAX;
	if (buffer->ring_fd < 0 && buffer->at < buffer->end) {
		const struct perf_event_header *header = buffer_at(buffer, buffer->at);

		buffer->next_ns =
			*(const uint64_t *)buffer_at(buffer, buffer->at + header->size - 8);
		return true;
	}
	while (buffer->at < buffer->end) {
		uint32_t length = ring_length(buffer);

		if (length & BPF_RINGBUF_BUSY_BIT)
			return false;
		if (!(length & BPF_RINGBUF_DISCARD_BIT)) {
			buffer->next_ns = *(const uint64_t *)buffer_at(
				buffer, buffer->at + BPF_RINGBUF_HDR_SZ);
			break;
		}
		ring_advance(buffer, length & ~(uint32_t)BPF_RINGBUF_DISCARD_BIT);
	}
	return true;
}

static struct error *deliver(struct buffers *buffers, struct buffer *buffer,
			     const struct buffer_handlers *handlers)
{
	if (buffer->ring_fd >= 0) {
		uint32_t size = ring_length(buffer);
		const void *record = buffer_at(buffer, buffer->at + BPF_RINGBUF_HDR_SZ);

		ring_advance(buffer, size);
		return handlers->record(handlers->context, record);
	}

	const struct perf_event_header *record = buffer_at(buffer, buffer->at);
	size_t size = record->size, before_wrap = buffer->size - (buffer->at & (buffer->size - 1));

	if (size > before_wrap) {
		memcpy(buffers->joined, record, before_wrap);
		memcpy((char *)buffers->joined + before_wrap, buffer->data, size - before_wrap);
		record = (const void *)buffers->joined;
	}
	buffer->at += size;
	return handlers->mapping(handlers->context, record);
}

static void release(struct buffer *buffer)
{
	__atomic_store_n(buffer->consumed, buffer->at, __ATOMIC_RELEASE);
}

static struct buffer *earliest(const struct buffers *buffers, uint64_t until_ns)
{
	struct buffer *found = NULL;

	array_for_each(buffer, &buffers->active)
		if ((*buffer)->next_ns <= until_ns) {
			found = *buffer;
			until_ns = found->next_ns;
		}
	return found;
}

struct error *buffers_drain(struct buffers *buffers, uint64_t until_ns,
			    const struct buffer_handlers *handlers, bool *stalled)
{
	struct epoll_event ready[64];
	struct buffer *next;

	while (epoll_wait(buffers->epoll_fd, ready, COUNT_OF(ready), 0) == COUNT_OF(ready))
		;
	*stalled = false;
	buffers->active.count = 0;
	array_for_each(buffer, &buffers->all) {
		buffer->end = __atomic_load_n(buffer->produced, __ATOMIC_ACQUIRE);
		*stalled |= !peek(buffer);
		if (buffer->next_ns <= until_ns)
			buffers->active.items[buffers->active.count++] = buffer;
	}
	while (!*stalled && (next = earliest(buffers, until_ns))) {
		uint64_t before = next->at;

		TRY(deliver(buffers, next, handlers));
		if (before / RELEASE_BYTES != next->at / RELEASE_BYTES)
			release(next);
		*stalled = !peek(next);
	}
	array_for_each(buffer, &buffers->active)
		release(*buffer);
	return NULL;
}

void buffers_free(struct buffers *buffers)
{
	array_for_each(buffer, &buffers->all) {
		for (size_t i = 0; i < COUNT_OF(buffer->views); i++)
			if (buffer->views[i].start)
				munmap(buffer->views[i].start, buffer->views[i].size);
		close_fd(&buffer->ring_fd);
	}
	perf_events_close(&buffers->mappings);
	close_fd(&buffers->epoll_fd);
	array_free(&buffers->all);
	array_free(&buffers->active);
	free(buffers);
}
