/*
 * Builds a small recording for a test of the reading side. Describe each thread's life in turn:
 * the events are sorted by time at the end. Times are in milliseconds from the recording's start.
 *
 *	AUTO(scene) *s = scene_new();
 *	uint32_t main = scene_command(s, "app"), worker = scene_thread(s, main, "worker", 1);
 *
 *	scene_wait(s, main, 2, 10, .by = worker, .stack = "main;" IN_MUTEX);
 *	scene_samples(s, worker, 1, 10, "work;crunch");
 *	const struct model *model = scene_model(s, 12);
 *
 * Thread N has tid 100 + N. It is the model's thread N too, if threads are declared in the order
 * of their births and none calls exec before it; otherwise ask scene_number().
 */
#pragma once
#include "model/model.h"
#include "unit.h"

#define MS(milliseconds) ((uint64_t)((milliseconds)*1e6 + 0.5))

/*
 * A stack is written from its root, with ';' between frames. A frame is
 * [MODULE!]FUNCTION[:LINE][>CALLEE]. The module is "app" unless given, and "kernel" is the kernel.
 * A line is in MODULE.c. The function "?" has no name, and "[cut]" marks a cut.
 */
#define IN_MUTEX "libc.so.6!pthread_mutex_lock;kernel!futex_wait"
#define IN_JOIN "libc.so.6!pthread_join;kernel!futex_wait"
#define IN_BARRIER "libc.so.6!pthread_barrier_wait;kernel!futex_wait"
#define IN_FUTEX "libc.so.6!syscall;kernel!futex_wait"
#define IN_PIPE "libc.so.6!read;kernel!pipe_read"
#define IN_SOCKET "libc.so.6!read;kernel!sock_read_iter"
#define IN_POLL "libc.so.6!poll;kernel!do_sys_poll"
#define IN_SLEEP "libc.so.6!nanosleep;kernel!do_nanosleep"

/* The value of a `syscall` field, from the call's x86-64 number. */
#define CALL(number) (1 + (number))

struct scene;

/* Samples come every millisecond. */
struct scene *scene_new(void);
void scene_free(struct scene *scene);
DEFINE_AUTO(scene, scene_free)

/* Each of these returns the id of a new thread, which is on a CPU from its birth. */
uint32_t scene_command(struct scene *scene, const char *name);
uint32_t scene_thread(struct scene *scene, uint32_t creator, const char *name, double at);
uint32_t scene_process(struct scene *scene, uint32_t creator, const char *name, double at);
/* In the process of the thread `sibling`, or with 0 in one of its own. */
uint32_t scene_attached(struct scene *scene, uint32_t sibling, const char *name);
uint32_t scene_outsider(struct scene *scene, const char *name);

struct scene_wait {
	uint32_t by;		 /* the thread that ends it */
	enum wake_source source; /* WAKE_TASK if there is such a thread */
	bool exiting;		 /* that thread is */
	double queued;		 /* how long it then waits for a CPU */
	const char *stack, *waker_stack;
	enum thread_state state; /* STATE_SLEEPING unless given */
	uint32_t site;		 /* unless given, one for each stack */
	uint32_t syscall, cpu;
	uint64_t arg0, arg1;
};

#define NEVER (-1.0)

/* The thread blocks at `from` and is woken at `to`, or NEVER. The rest sets a struct scene_wait. */
#define scene_wait(scene, thread, from, to, ...) \
	scene_wait_with(scene, thread, from, to, (struct scene_wait){ __VA_ARGS__ })
void scene_wait_with(struct scene *scene, uint32_t thread, double from, double to,
		     struct scene_wait wait);

/* The thread loses CPU 0 to `rival`, which may be 0. */
void scene_preempt(struct scene *scene, uint32_t thread, double from, double to, uint32_t rival,
		   const char *stack);

/* One sample in the middle of each millisecond. */
void scene_samples(struct scene *scene, uint32_t thread, double from, double to, const char *stack);

/* The spaces of `command` part its arguments, and the first names the program. */
void scene_exec(struct scene *scene, uint32_t thread, double at, const char *command);

/* The thread begins to exit at `from`, and is dead at `to`. */
void scene_exit(struct scene *scene, uint32_t thread, double from, double to, bool ends_process);

/* For all else: `scene_add(s, EVENT(loss, MS(5), .count = 3))`. Texts must outlive the scene. */
void scene_add(struct scene *scene, struct event event);
uint32_t scene_stack(struct scene *scene, const char *frames);

/* Ends the recording. The model belongs to the scene. */
struct model *scene_model(struct scene *scene, double end);

/* The model's number for a thread, as it is after its last exec. */
uint32_t scene_number(const struct scene *scene, uint32_t thread);

/* The functions of one of the model's stacks, from its root, with ';' between them. */
const char *scene_spell(struct scene *scene, uint32_t stack);

/* A formatted text that belongs to the scene. */
PRINTF_LIKE(2) char *scene_text(struct scene *scene, const char *format, ...);
