#include "analysis/cast.h"

#include "base/units.h"

struct error *cast_add(struct roster *roster, uint32_t number, struct cast *cast,
		       const struct model *model, uint32_t thread, uint64_t ns)
{
	const struct thread *member = model_thread(model, thread);
	uint64_t group = (uint64_t)number << 32,
		 known_ns = map_get(&roster->ns_by_thread, group | thread);

	cast->threads += !known_ns;
	cast->processes += !map_get(&roster->processes, group | member->pid);
	ns = MAX(known_ns + ns, 1);
	TRY_ALLOC(map_put(&roster->ns_by_thread, group | thread, ns) &&
		  map_put(&roster->processes, group | member->pid, 1));
	cast->shares_name =
		!cast->thread ||
		(cast->shares_name && model_thread(model, cast->thread)->name == member->name);
	if (!cast->thread || ns > map_get(&roster->ns_by_thread, group | cast->thread))
		cast->thread = thread;
	return NULL;
}

void roster_free(struct roster *roster)
{
	map_free(&roster->ns_by_thread);
	map_free(&roster->processes);
}

const char *cast_text(struct strings *texts, const struct model *model, const struct cast *cast,
		      bool identify)
{
	const struct thread *thread = model_thread(model, cast->thread);
	const char *name = cast->shares_name ? thread->name : thread->program;

	if (cast->processes > 1)
		return strings_format(texts, "%s (%s processes)", name,
				      format_count(cast->processes).text);
	if (cast->threads > 1)
		return strings_format(texts, "%s (%s threads)", name,
				      format_count(cast->threads).text);
	if (!identify || !thread->tid)
		return name;
	return strings_format(texts, "%s (%s %u)", name, thread->tid == thread->pid ? "pid" : "tid",
			      thread->tid);
}
