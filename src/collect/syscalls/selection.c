#include "collect/syscalls/selection.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "base/units.h"
#include "wire/syscalls.h"

#include <strings.h>

enum {
	DEFAULT_MIN_NS = NS_PER_MS
};

static bool never_returns(const char *name)
{
	return strcasecmp(name, "exit") == 0 || strcasecmp(name, "exit_group") == 0;
}

static struct error *unknown_name(const char *name)
{
	const char *nearest = "";
	size_t least = SIZE_MAX;

	for (int table = 0; table < 2; table++)
		for (int number = 0; number < SYSCALL_NUMBERS; number++) {
			const char *known = syscall_known_name(table, number);
			size_t distance = known ? text_distance(known, name) : SIZE_MAX;

			/* Two swapped letters cost two edits, like many a worse match. */
			if (distance < least ||
			    (known && distance == least && strlen(known) == strlen(name) &&
			     strlen(nearest) != strlen(name))) {
				least = distance;
				nearest = known;
			}
		}
	return error_hint(
		error_new("there is no syscall '%s'", name),
		"did you mean '%s'? A call that is newer than this build is syscall_NUMBER",
		nearest);
}

static struct error *add_name(struct syscall_selection *selection, const char *name)
{
	bool found = false;

	if (never_returns(name))
		return error_hint(error_new("%s never returns, so it has no duration", name),
				  "leave it out: `wallpath why` shows the time that an exit takes");
	for (int table = 0; table < 2; table++)
		for (int number = 0; number < SYSCALL_NUMBERS; number++)
			if (strcasecmp(syscall_name(table, number).text, name) == 0)
				found = selection->has[table][number] = true;
	return found ? NULL : unknown_name(name);
}

struct error *syscall_selection_add(struct syscall_selection *selection, const char *names)
{
	AUTO_FREE char *copy = strdup(names);
	bool is_empty = true;

	TRY_ALLOC(copy);
	for (char *rest = copy, *name; (name = strsep(&rest, ", \t\r\n"));) {
		if (!*name)
			continue;
		TRY(add_name(selection, name));
		is_empty = false;
	}
	selection->is_by_name = true;
	return is_empty ? error_hint(error_new("the list is empty"),
				     "--syscalls without = records every kind of call") :
			  NULL;
}

void syscall_selection_bound(struct syscall_selection *selection, bool has_min, uint64_t min_ns,
			     uint64_t max_ns)
{
	/* The default would leave nothing below such a maximum. */
	bool is_brief = max_ns && max_ns <= DEFAULT_MIN_NS;

	selection->min_ns = has_min ? min_ns : is_brief ? 0 : DEFAULT_MIN_NS;
	selection->max_ns = max_ns;
}

static bool has_native(const struct syscall_selection *selection, const char *name)
{
	for (int number = 0; number < SYSCALL_NUMBERS; number++)
		if (selection->has[0][number] && text_equal(syscall_name(false, number).text, name))
			return true;
	return false;
}

char *syscall_selection_names(const struct syscall_selection *selection)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	for (int table = 0; table < 2; table++)
		for (int number = 0; number < SYSCALL_NUMBERS; number++) {
			struct syscall_name name = syscall_name(table, number);

			if (selection->has[table][number] &&
			    !(table && has_native(selection, name.text)))
				fprintf(out, "%s%s", ftell(out) ? "," : "", name.text);
		}
	fclose(out);
	return text;
}

static enum call_rule rule_for(const char *name)
{
	if (name && never_returns(name))
		return RULE_SKIP;
	return name && text_starts_with(name, "execve") ? RULE_RECORD_WITH_ENTRY_STACK :
							  RULE_RECORD;
}

void syscall_selection_configure(const struct syscall_selection *selection,
				 struct call_config *config)
{
	*config = (struct call_config){
		.min_ns = selection->min_ns,
		.max_ns = selection->max_ns ? selection->max_ns : UINT64_MAX,
		.rule_for_others = selection->is_by_name ? RULE_SKIP : RULE_RECORD,
	};
	for (int table = 0; table < 2; table++)
		for (int number = 0; number < SYSCALL_NUMBERS; number++)
			if (!selection->is_by_name || selection->has[table][number])
				config->rules[table][number] =
					rule_for(syscall_known_name(table, number));
}
