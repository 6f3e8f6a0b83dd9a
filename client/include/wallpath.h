/*
 * libwallpath: spans, instants, counters and epochs for wallpath's recordings. See libwallpath(3).
 *
 * Nothing is recorded until `wallpath record` attaches, or an output file is named. Until then an
 * event costs a load and a branch. Every function may be called from any thread, keeps errno, and
 * copies what it is given. A full buffer drops the event and counts it.
 */
#ifndef WALLPATH_H
#define WALLPATH_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An event's id, which later events may name as a cause. It is 0 while nothing records. */
typedef uint64_t wallpath_id;
typedef wallpath_id wallpath_span;

/* What is longer is cut. */
enum {
	WALLPATH_SCOPE_MAX = 63,
	WALLPATH_NAME_MAX = 127,
	WALLPATH_CAUSES_MAX = 4,
	WALLPATH_PAYLOAD_MAX = 32
};

/* What an event may carry. Set `size` to the struct's size, and leave the rest 0 if unused. */
struct wallpath_details {
	size_t size;
	uint64_t request;  /* inherited from the enclosing span if 0 */
	uint64_t resource; /* what it works on, such as a queue or a texture */
	/* Earlier events without which this one could not happen, such as a job's enqueueing. */
	wallpath_id causes[WALLPATH_CAUSES_MAX];
	const void *payload;
	size_t payload_size;
};

enum wallpath_switch {
	WALLPATH_DEFAULT = 0,
	WALLPATH_ON = 1,
	WALLPATH_OFF = 2
};

/* A field left 0 keeps its default. The environment overrides these, and `record`'s flags both. */
struct wallpath_options {
	size_t size;
	const char *output;	/* record to this file, with no recorder */
	const char *scopes;	/* the enabled ones, with commas between; empty means all */
	uint32_t buffer_events; /* for each thread: 2,048 */
	uint32_t drain_events;	/* a buffer that holds this many is drained at once: 512 */
	uint32_t wall_clock;	/* enum wallpath_switch: on */
	uint32_t deterministic; /* enum wallpath_switch: off */
};

/* In C: `&WALLPATH_DETAILS(.request = 7, .causes = { queued })` */
#define WALLPATH_DETAILS(...) \
	((struct wallpath_details){ .size = sizeof(struct wallpath_details), __VA_ARGS__ })
#define WALLPATH_OPTIONS(...) \
	((struct wallpath_options){ .size = sizeof(struct wallpath_options), __VA_ARGS__ })

/*
 * Optional, and only before the first event. Returns 0, or a negative errno: -EBUSY if it is too
 * late, -EINVAL for a bad option, or why the output cannot be written.
 */
int wallpath_configure(const struct wallpath_options *options);

/* Writes what the buffers hold to the output file, if there is one. 0, or a negative errno. */
int wallpath_flush(void);

/* Completes the output file, as exit() does, and records no more to it. 0, or a negative errno. */
int wallpath_finish(void);

/* The first thing that went wrong, in words, or NULL. The library never prints. */
const char *wallpath_error(void);

/* How many events this process has dropped. */
uint64_t wallpath_dropped(void);

/* How data should reach the GPU. */
enum wallpath_staging {
	WALLPATH_STAGING_UNKNOWN = 0,
	WALLPATH_STAGING_NONE = 1,    /* there is no GPU */
	WALLPATH_STAGING_UNIFIED = 2, /* it shares the CPU's memory, so copy nothing */
	WALLPATH_STAGING_DIRECT = 3,  /* write into VRAM through the resized BAR */
	WALLPATH_STAGING_BUFFERED = 4 /* write to a buffer in RAM, and let the GPU copy it */
};

/* What `wallpath info` shows. What is unknown is 0, an empty text, or -1 for a yes or no. */
struct wallpath_hardware {
	size_t size;
	char cpu_model[128], kernel_release[72], gpu_vendor[16], gpu_model[128];
	uint64_t logical_cores, ram_bytes, vram_bytes, host_visible_vram_bytes;
	int32_t has_gpu, gpu_is_integrated, has_resizable_bar;
	uint32_t staging; /* enum wallpath_staging */
	uint64_t host_budget_bytes, staging_budget_bytes, device_budget_bytes;
	uint64_t host_visible_budget_bytes, worker_threads;
};

/* Fills in the first `out->size` bytes. Returns 0, or -EINVAL if that is not set. */
int wallpath_get_hardware(struct wallpath_hardware *out);

enum wallpath_kind {
	WALLPATH_BEGIN = 1,
	WALLPATH_BEGIN_DETACHED = 2,
	WALLPATH_END = 3,
	WALLPATH_INSTANT = 4,
	WALLPATH_COUNTER = 5,
	WALLPATH_EPOCH = 6
};

/* What the inline functions call, and bindings may. `value` is a counter's, or the span to end. */
wallpath_id wallpath_emit(enum wallpath_kind kind, const char *scope, const char *name,
			  int64_t value, const struct wallpath_details *details);

/* Private. Its first byte is not 0 while nothing records. */
extern volatile unsigned char wallpath_gate[4096] __attribute__((aligned(4096)));

/* False if events go nowhere, so that costly details need not be made. */
static inline int wallpath_enabled(void)
{
	return (int)__builtin_expect(!wallpath_gate[0], 0);
}

/* A nested span: the parent of this thread's events until this thread ends it. */
static inline wallpath_span wallpath_span_begin_with(const char *scope, const char *name,
						     const struct wallpath_details *details)
{
	return wallpath_enabled() ? wallpath_emit(WALLPATH_BEGIN, scope, name, 0, details) : 0;
}

static inline wallpath_span wallpath_span_begin(const char *scope, const char *name)
{
	return wallpath_span_begin_with(scope, name, NULL);
}

/* A span that is nobody's parent, and that any thread may end. `details` may be NULL. */
static inline wallpath_span wallpath_span_begin_detached(const char *scope, const char *name,
							 const struct wallpath_details *details)
{
	return wallpath_enabled() ?
		       wallpath_emit(WALLPATH_BEGIN_DETACHED, scope, name, 0, details) :
		       0;
}

static inline void wallpath_span_end_with(wallpath_span span,
					  const struct wallpath_details *details)
{
	if (__builtin_expect(span != 0, 0))
		wallpath_emit(WALLPATH_END, NULL, NULL, (int64_t)span, details);
}

static inline void wallpath_span_end(wallpath_span span)
{
	wallpath_span_end_with(span, NULL);
}

static inline wallpath_id wallpath_instant_with(const char *scope, const char *name,
						const struct wallpath_details *details)
{
	return wallpath_enabled() ? wallpath_emit(WALLPATH_INSTANT, scope, name, 0, details) : 0;
}

static inline wallpath_id wallpath_instant(const char *scope, const char *name)
{
	return wallpath_instant_with(scope, name, NULL);
}

/* A level, such as a queue's length. */
static inline wallpath_id wallpath_counter(const char *scope, const char *name, int64_t value)
{
	return wallpath_enabled() ? wallpath_emit(WALLPATH_COUNTER, scope, name, value, NULL) : 0;
}

/* Ends one epoch of this name, such as a frame, and begins the next. */
static inline wallpath_id wallpath_epoch(const char *scope, const char *name)
{
	return wallpath_enabled() ? wallpath_emit(WALLPATH_EPOCH, scope, name, 0, NULL) : 0;
}

#ifdef __cplusplus
}

namespace wallpath
{

/* A nested span that ends with its C++ scope. */
class scoped_span
{
      public:
	scoped_span(const char *scope, const char *name,
		    const wallpath_details *details = nullptr) noexcept
	    : span_(wallpath_span_begin_with(scope, name, details))
	{
	}
	~scoped_span()
	{
		wallpath_span_end(span_);
	}
	scoped_span(const scoped_span &) = delete;
	scoped_span &operator=(const scoped_span &) = delete;

	wallpath_span id() const noexcept
	{
		return span_;
	}

      private:
	wallpath_span span_;
};

} // namespace wallpath

#define WALLPATH_JOIN_(a, b) a##b
#define WALLPATH_GUARD_(line) WALLPATH_JOIN_(wallpath_guard_, line)
#define WALLPATH_SPAN(...) ::wallpath::scoped_span WALLPATH_GUARD_(__LINE__)(__VA_ARGS__)
#endif

#endif
