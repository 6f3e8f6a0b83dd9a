/* main hands a job to an idle worker and does something else meanwhile. The job is the cause. */
#include "planted.h"

#include <stdatomic.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t job_posted = PTHREAD_COND_INITIALIZER, job_done = PTHREAD_COND_INITIALIZER;
static bool has_job;
static atomic_int worker_tid;

FRAME static void resize_image(void)
{
	truth("cpu", __func__, burn(400));
}

static void *work(void *unused)
{
	worker_tid = gettid();
	pthread_mutex_lock(&lock);
	for (;;) {
		while (!has_job)
			pthread_cond_wait(&job_posted, &lock);
		pthread_mutex_unlock(&lock);
		resize_image();
		pthread_mutex_lock(&lock);
		has_job = false;
		pthread_cond_signal(&job_done);
	}
	return unused;
}

FRAME static void overlapped_work(void)
{
	decoy(__func__);
	keep_busy(120);
}

FRAME static void await_job(void)
{
	via_wait(__func__, "condvar");
	pthread_mutex_lock(&lock);
	while (has_job)
		pthread_cond_wait(&job_done, &lock);
	pthread_mutex_unlock(&lock);
}

int main(void)
{
	start_thread(work);
	while (!worker_tid || !is_asleep(worker_tid))
		nap(1);
	pthread_mutex_lock(&lock);
	has_job = true;
	pthread_cond_signal(&job_posted);
	pthread_mutex_unlock(&lock);
	overlapped_work();
	await_job();
}
