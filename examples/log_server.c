/*
 * A threaded server with a rare stall. Clients queue requests, and workers answer and log them.
 * When the log fills, a background thread flushes it to a slow device, and keeps the lock
 *meanwhile.
 *
 *	cc -O2 -g -pthread log_server.c $(pkg-config --cflags --libs wallpath) -o log_server
 *	sudo wallpath why --span request -- ./log_server
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <wallpath.h>

enum {
	CLIENTS = 3,
	WORKERS = 2,
	REQUESTS_EACH = 500,
	LOG_LINES = 200,
	FLUSH_MS = 40,
};

struct job {
	uint64_t id, answer;
	wallpath_span span;
	wallpath_id queued;
	sem_t answered;
};

static struct job *queue[CLIENTS];
static unsigned int queue_head, queue_tail;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t queue_filled;

static uint64_t log_lines[CLIENTS * REQUESTS_EACH];
static unsigned int log_length;
static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t log_filled;

static void enqueue(struct job *job)
{
	pthread_mutex_lock(&queue_lock);
	queue[queue_tail++ % CLIENTS] = job;
	job->queued =
		wallpath_instant_with("queue", "enqueue", &WALLPATH_DETAILS(.request = job->id));
	wallpath_counter("queue", "length", queue_tail - queue_head);
	pthread_mutex_unlock(&queue_lock);
	sem_post(&queue_filled);
}

static struct job *dequeue(void)
{
	sem_wait(&queue_filled);
	pthread_mutex_lock(&queue_lock);

	struct job *job = queue[queue_head++ % CLIENTS];

	wallpath_counter("queue", "length", queue_tail - queue_head);
	pthread_mutex_unlock(&queue_lock);
	return job;
}

static uint64_t compute(uint64_t value)
{
	for (int i = 0; i < 100000; i++)
		value = value * 6364136223846793005ULL + (value >> 32) + 1;
	return value;
}

static void log_request(const struct job *job)
{
	wallpath_span span = wallpath_span_begin("log", "append");

	pthread_mutex_lock(&log_lock);
	log_lines[log_length++] = job->answer;
	if (log_length == LOG_LINES)
		sem_post(&log_filled);
	pthread_mutex_unlock(&log_lock);
	wallpath_span_end(span);
}

static void flush_log(void)
{
	wallpath_span span = wallpath_span_begin("log", "flush");

	pthread_mutex_lock(&log_lock);
	/* The planted stall, which stands for a write to a slow device. */
	nanosleep(&(struct timespec){ .tv_nsec = FLUSH_MS * 1000000L }, NULL);
	log_length = 0;
	pthread_mutex_unlock(&log_lock);
	wallpath_span_end(span);
}

static void *flusher(void *unused)
{
	while (sem_wait(&log_filled) == 0)
		flush_log();
	return unused;
}

static void *worker(void *unused)
{
	for (struct job *job; (job = dequeue());) {
		/* The cause ties this work to its request, even if no wake-up does. */
		wallpath_span span = wallpath_span_begin_with(
			"http", "handle",
			&WALLPATH_DETAILS(.request = job->id, .causes = { job->queued }));

		job->answer = compute(job->id);
		log_request(job);
		wallpath_span_end(span);
		wallpath_span_end(job->span);
		sem_post(&job->answered);
	}
	return unused;
}

static void *client(void *first_id)
{
	struct job job = { .id = *(uint64_t *)first_id };

	sem_init(&job.answered, 0, 0);
	for (int i = 0; i < REQUESTS_EACH; i++, job.id++) {
		/* Detached, because a worker ends it. */
		job.span = wallpath_span_begin_detached("http", "request",
							&WALLPATH_DETAILS(.request = job.id));
		enqueue(&job);
		sem_wait(&job.answered);
	}
	return NULL;
}

static pthread_t start(const char *name, void *(*run)(void *), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, argument)) {
		fprintf(stderr, "cannot start a %s\n", name);
		exit(1);
	}
	pthread_setname_np(thread, name);
	return thread;
}

int main(void)
{
	pthread_t clients[CLIENTS];
	uint64_t first_ids[CLIENTS];

	sem_init(&queue_filled, 0, 0);
	sem_init(&log_filled, 0, 0);
	start("flusher", flusher, NULL);
	for (int i = 0; i < WORKERS; i++)
		start("worker", worker, NULL);
	for (int i = 0; i < CLIENTS; i++) {
		first_ids[i] = 1 + (uint64_t)i * REQUESTS_EACH;
		clients[i] = start("client", client, &first_ids[i]);
	}
	for (int i = 0; i < CLIENTS; i++)
		pthread_join(clients[i], NULL);
	printf("answered %d requests\n", CLIENTS * REQUESTS_EACH);
	return 0;
}
