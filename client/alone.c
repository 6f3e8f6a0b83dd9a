/* Recording with no recorder: a thread of the library's own drains the rings to a file. */
#include "file.h"
#include "machine/facts.h"
#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	FLUSH_INTERVAL_MS = 250,
	SLACK_NS = 500, /* an event that was just made may be placed a little later than it was */
	MAIN_STREAM = 0,
};

struct recording {
	struct client_output output;
	struct client_reader reader;
	struct file file;
	bool is_deterministic;
	uint64_t last_thread;
	char command[4096];
	size_t command_bytes;
};

static struct {
	pthread_mutex_t lock;
	struct recording *recording;
	uint32_t calls; /* a futex */
	int failure;
} alone = { .lock = PTHREAD_MUTEX_INITIALIZER };

static bool accept_event(struct client_output *output, uint32_t stream, const struct event *event)
{
	return file_append(&((struct recording *)output)->file, stream, event);
}

static uint64_t now_ns(const struct recording *recording)
{
	return clock_ns(CLOCK_MONOTONIC) - (uint64_t)recording->reader.clock_offset_ns;
}

static uint64_t describe_thread(struct client_reader *reader, uint32_t tid, struct wire_text name,
				uint32_t stream, uint64_t time_ns)
{
	struct recording *recording = (struct recording *)reader->output;
	bool has_pids = !recording->is_deterministic;

	file_append(&recording->file, stream,
		    &EVENT(thread, time_ns, .id = ++recording->last_thread,
			   .pid = has_pids ? (uint64_t)getpid() : 0, .tid = has_pids ? tid : 0,
			   .name = name,
			   .command = { recording->command, recording->command_bytes },
			   .origin = ORIGIN_ATTACHED, .state = STATE_RUNNING));
	return recording->last_thread;
}

static size_t read_text(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);

	if (fd >= 0)
		close(fd);
	text[length < 0 ? 0 : length] = '\0';
	return length < 0 ? 0 : (size_t)length;
}

/* An unknown fact is left out. */
static void add_property(struct recording *recording, const char *key, const char *value)
{
	if (*value)
		file_append(&recording->file, MAIN_STREAM,
			    &EVENT(property, recording->output.start_ns, .key = wire_text_of(key),
				   .value = wire_text_of(value)));
}

static void add_hardware(struct recording *recording)
{
	struct machine_fact facts[MACHINE_FACTS_MAX];
	struct hardware hardware;

	hardware_discover("", &hardware);
	for (size_t i = 0, count = machine_facts(&hardware, facts); i < count; i++)
		add_property(recording, facts[i].key, facts[i].value);
}

static bool begin(struct recording *recording)
{
	bool is_deterministic = process.settings.deterministic == CLIENT_ON;
	bool has_wall_clock = !is_deterministic && process.settings.wall_clock != CLIENT_OFF;
	uint64_t clock_start_ns = clock_ns(CLOCK_MONOTONIC);
	uint64_t start_ns = is_deterministic ? 0 : clock_start_ns;

	recording->is_deterministic = is_deterministic;
	recording->output = (struct client_output){ .accept = accept_event, .start_ns = start_ns };
	recording->reader = (struct client_reader){
		.output = &recording->output,
		.memory = process.memory,
		.size_bytes = process.size_bytes,
		.clock_offset_ns = (int64_t)(clock_start_ns - start_ns),
		.own_offset_ns = (int64_t)(clock_start_ns - start_ns),
		.origin_ns = start_ns,
		.realtime_ns = has_wall_clock ? clock_ns(CLOCK_REALTIME) : 0,
		.identify = describe_thread,
	};
	recording->command_bytes =
		read_text("/proc/self/cmdline", recording->command, sizeof(recording->command));
	if (!file_create(&recording->file, process.output, process.is_fork))
		return false;
	file_append(&recording->file, MAIN_STREAM,
		    &EVENT(start, start_ns, .target = TARGET_LIBRARY,
			   .description = wire_text_of(program_invocation_short_name),
			   .realtime_ns = recording->reader.realtime_ns));
	add_property(recording, "recorder.version", WALLPATH_VERSION);
	add_property(recording, "warning", process.problem);
	add_hardware(recording);
	return client_reader_begin(&recording->reader, &(struct client_settings){ 0 }) &&
	       file_flush(&recording->file);
}

static void discard(void)
{
	struct recording *recording = alone.recording;

	if (!recording)
		return;
	client_reader_end(&recording->reader);
	file_close(&recording->file);
	free(recording);
	alone.recording = NULL;
}

static void end(bool is_whole)
{
	if (!is_whole)
		alone.failure =
			alone.recording->file.failure ? alone.recording->file.failure : ENOMEM;
	wallpath_gate[0] = 1;
	discard();
}

static void drain(bool and_flush)
{
	struct recording *recording = alone.recording;

	if (recording && (!client_reader_drain(&recording->reader, now_ns(recording) + SLACK_NS) ||
			  (and_flush && !file_flush(&recording->file))))
		end(false);
}

/* After the main thread's pthread_exit(), a process ends with its last thread: not this one. */
static bool is_last_thread(void)
{
	char status[4096];

	read_text("/proc/self/status", status, sizeof(status));
	return strstr(status, "\nState:\tZ") && strstr(status, "\nThreads:\t2\n");
}

static void *run_drainer(void *unused)
{
	const struct timespec pause = { .tv_nsec = FLUSH_INTERVAL_MS * NS_PER_MS / 5 };
	uint64_t flushed_ns = clock_ns(CLOCK_MONOTONIC);

	pthread_setname_np(pthread_self(), "wallpath");
	emit_set_busy(true);
	for (;;) {
		uint32_t calls = LOAD(alone.calls);
		uint64_t woke_ns = clock_ns(CLOCK_MONOTONIC);
		bool is_due = woke_ns - flushed_ns >= FLUSH_INTERVAL_MS * NS_PER_MS;

		alone_lock();
		drain(is_due);

		bool has_ended = !alone.recording;

		alone_unlock();
		if (has_ended || (is_due && is_last_thread()))
			break;
		if (is_due)
			flushed_ns = woke_ns;
		syscall(SYS_futex, &alone.calls, FUTEX_WAIT_PRIVATE, calls, &pause);
	}
	emit_set_busy(false);
	return NULL;
}

void alone_wake(void)
{
	__atomic_fetch_add(&alone.calls, 1, __ATOMIC_RELEASE);
	syscall(SYS_futex, &alone.calls, FUTEX_WAKE_PRIVATE, 1);
}

/* The program's signals are for its own threads. */
static int start_drainer(void)
{
	sigset_t all, blocked;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &blocked);

	int code = pthread_create(&thread, NULL, run_drainer, NULL);

	pthread_sigmask(SIG_SETMASK, &blocked, NULL);
	return code ? code : pthread_detach(thread);
}

static int outcome(void)
{
	return alone.failure ? process_complain(alone.failure, "cannot write %s: %s",
						process.output, strerror(alone.failure)) :
			       0;
}

int alone_start(void)
{
	alone_lock();
	alone.failure = -memory_map(-1, memory_size_bytes(UINT64_MAX));
	if (!alone.failure && !(alone.recording = calloc(1, sizeof(*alone.recording))))
		alone.failure = ENOMEM;
	if (alone.recording && !begin(alone.recording))
		end(false);
	if (alone.recording && (alone.failure = start_drainer()))
		discard();

	int result = outcome();

	alone_unlock();
	return result;
}

int alone_flush(void)
{
	alone_lock();
	drain(true);

	int result = outcome();

	alone_unlock();
	return result;
}

int alone_finish(void)
{
	alone_lock();
	drain(false);
	if (alone.recording) {
		struct file *file = &alone.recording->file;

		end(file_flush(file) &&
		    file_append(
			    file, MAIN_STREAM,
			    &EVENT(stop, now_ns(alone.recording), .reason = STOP_TARGET_ENDED)) &&
		    file_finish(file));
		alone_wake();
	}

	int result = outcome();

	alone_unlock();
	return result;
}

void alone_lock(void)
{
	pthread_mutex_lock(&alone.lock);
}

void alone_unlock(void)
{
	pthread_mutex_unlock(&alone.lock);
}

void alone_forget(void)
{
	discard();
	alone.failure = 0;
}
