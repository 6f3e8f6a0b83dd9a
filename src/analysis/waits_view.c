/* Where every thread was blocked. */
#include "analysis/views.h"

static struct error *waits_profile(const struct model *model, const struct view_options *options,
				   struct profile *profile)
{
	array_for_each(thread, &model->threads)
		array_for_each(wait, &thread->waits) {
			const struct departure *departure = departure_of(model, wait);

			if (state_is_blocked(departure->state))
				TRY(profile_add(profile,
						(struct profile_entry){
							NULL, departure->thread, departure->stack,
							wait->woken_ns - wait->left_ns }));
		}
	profile_sort(profile);
	return NULL;
}

const struct view waits_view = {
	.name = "waits",
	.summary = "time blocked, by thread and stack",
	.profile = waits_profile,
};
