#include "analysis/filter.h"

struct error *filter_check(const struct filter *filter, const struct model *model)
{
	struct error *err;

	if (!filter->pid && !filter->tid)
		return NULL;
	array_for_each(thread, &model->threads)
		if (filter_takes_thread(filter, thread))
			return NULL;
	if (filter->pid && filter->tid)
		err = error_new("the recording holds no thread %u of process %u", filter->tid,
				filter->pid);
	else if (filter->tid)
		err = error_new("the recording holds no thread %u", filter->tid);
	else
		err = error_new("the recording holds no process %u", filter->pid);
	return error_hint(err, "`wallpath info` lists its threads; -p and -t record running ones");
}
