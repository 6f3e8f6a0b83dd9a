#include "target/spec.h"

#include "target/cgroup.h"
#include "target/proc.h"

struct error *target_check_id(enum target_kind kind, pid_t id)
{
	struct proc_status status;

	if (!proc_status(id, &status))
		return error_hint(error_new("there is no %s %d",
					    kind == TARGET_THREADS ? "thread" : "process", id),
				  "it may have ended: `ps -eL` lists those that are running");
	if (kind == TARGET_PROCESSES && !status.is_leader)
		return error_hint(error_new("%d is a thread, not a process", id), "try: -t %d", id);
	if (status.is_zombie && (kind == TARGET_THREADS || status.threads <= 1))
		return error_hint(error_new("process %d has already ended", id),
				  "it is a zombie that waits for its parent; choose a running one");
	return NULL;
}

struct error *target_spec_resolve(const struct target_spec *spec, struct target_keys *keys)
{
	if (spec->ids.count + spec->cgroups.count > TARGET_IDS_MAX)
		return error_hint(
			error_new("a target holds at most %d pids or cgroups", TARGET_IDS_MAX),
			"try a cgroup that contains them all");
	array_for_each(id, &spec->ids) {
		TRY(target_check_id(spec->kind, *id));
		TRY_ALLOC(array_push(&keys->list, (struct target_key){ .id = (uint64_t)*id }));
	}
	array_for_each(name, &spec->cgroups) {
		struct target_key key;

		TRY(cgroup_identify(*name, &key));
		TRY_ALLOC(array_push(&keys->list, key));
	}
	return NULL;
}

static void print_command(FILE *out, char **command)
{
	for (char **word = command; *word; word++) {
		const char *quote = !**word || strpbrk(*word, " \t\n|&;<>()$*?\"") ? "'" : "";

		fprintf(out, "%s%s%s%s", word == command ? "" : " ", quote, *word, quote);
	}
}

char *target_spec_describe(const struct target_spec *spec)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	if (spec->kind == TARGET_COMMAND)
		print_command(out, spec->command);
	if (spec->kind == TARGET_ALL)
		fputs("every process", out);
	array_for_each(id, &spec->ids) {
		const char *noun = spec->kind == TARGET_THREADS ? "thread" : "pid";

		fprintf(out, "%s %d", id == spec->ids.items ? noun : ",", *id);
	}
	array_for_each(name, &spec->cgroups)
		fprintf(out, "%s %s", name == spec->cgroups.items ? "cgroup" : ",", *name);
	fclose(out);
	if (text && size > COMMAND_BYTES)
		text[COMMAND_BYTES] = '\0';
	return text;
}

void target_spec_free(struct target_spec *spec)
{
	array_free(&spec->ids);
	array_free(&spec->cgroups);
}
