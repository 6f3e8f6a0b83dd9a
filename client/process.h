/* The library's state for one process, and its cold paths. */
#pragma once
#include "wallpath.h"
#include "wire/client.h"

#include <pthread.h>
#include <string.h>
#include <time.h>

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELEASE)
#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL

struct process {
	pthread_mutex_t lock; /* of every cold path */
	bool has_started, is_fork;
	struct client_memory *memory; /* NULL if the start failed */
	size_t size_bytes, used_bytes;
	struct client_settings settings;
	char *output; /* the file's path, if the process records alone */
	int failure;  /* the errno that stopped it from recording */
	char problem[256];
};

extern struct process process;

/* Starts the library, the first time. False if it has nowhere to write. */
bool process_start(void);

/* Asks the reader to drain now. */
void process_wake_reader(void);

/* Keeps the first problem for wallpath_error(), and returns `-code`. */
__attribute__((format(printf, 2, 3))) int process_complain(int code, const char *format, ...);

/* options.c. These return 0 or a negative errno. */
int options_apply(const struct wallpath_options *given);
void options_apply_environment(void);

/* recorder.c: makes memory that a recorder can find, and waits for one that is there to attach. */
int recorder_offer(void);
void recorder_wake(void);

/* alone.c: the thread that drains to the output file. */
int alone_start(void);
void alone_wake(void);
int alone_flush(void);
int alone_finish(void);
void alone_lock(void);
void alone_unlock(void);
void alone_forget(void);

/* memory.c */
size_t memory_size_bytes(uint64_t most_bytes);
/* `fd` is -1 for private memory. */
int memory_map(int fd, size_t size_bytes);
/* Gives the calling thread a ring in this session, or NULL. The caller holds the lock. */
struct client_ring *memory_claim_ring(uint32_t session, uint32_t capacity);
void memory_release_ring(const struct client_ring *ring);
/* The label's index, or -1 if the table is full. It takes the lock only for a new one. */
int memory_find_label(const char *scope, const char *name);
/* Whether the text is in the main program's read-only data. A library's may be unloaded. */
bool memory_is_constant(const char *text);
void memory_forget(void);

/* emit.c */
void emit_prepare(void);
void emit_forget(void);
/* While this is set, the calling thread's events are dropped. Returns the earlier setting. */
bool emit_set_busy(bool is_busy);

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static inline bool label_is(const struct client_label *label, const char *scope, const char *name)
{
	return strncmp(label->name, name, WALLPATH_NAME_MAX) == 0 &&
	       strncmp(label->scope, scope, WALLPATH_SCOPE_MAX) == 0;
}
