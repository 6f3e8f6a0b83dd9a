#include "cli/flags.h"

#include "base/text.h"
#include "base/units.h"

#include <limits.h>

enum {
	SAMPLE_HZ_MAX = 20000
};

enum {
	KEY_CGROUP = 256,
	KEY_ALL,
	KEY_COUNTERS,
	KEY_BTF,
	KEY_AS_ROOT,
	KEY_SPAN_FUNCTION,
	KEY_SCOPES,
	KEY_BUFFER_EVENTS,
	KEY_DRAIN_EVENTS,
	KEY_WALL_CLOCK,
	KEY_DETERMINISTIC,
	KEY_SYSCALLS,
	KEY_THREAD,
	KEY_FROM,
	KEY_TO,
	KEY_SPAN,
	KEY_SLOWEST,
	KEY_REQUEST,
	KEY_JSON,
	KEY_RESULT,
	KEY_LIMIT,
	KEY_PID,
	KEY_TID,
	KEY_NO_STACKS,
	KEY_EACH,
	KEY_MIN,
	KEY_MAX,
};

static const struct argp_option target_flags[] = {
	{ .doc = "TARGET is `-- COMMAND...` or one of these:", .group = 2 },
	{ "process", 'p', "PID[,PID...]", 0, "running processes, and what they start from now on" },
	{ "task", 't', "TID[,TID...]", 0, "running threads, and what they start from now on" },
	{ "cgroup", KEY_CGROUP, "PATH", 0,
	  "every process in a cgroup or below it; may be repeated" },
	{ "all", KEY_ALL, NULL, 0, "every process" },
	{ .doc = "With a TARGET:", .group = 3 },
	{ "duration", 'd', "DURATION", 0, "stop after this long, such as 250ms, 1.5s or 2m" },
	{ "as-root", KEY_AS_ROOT, NULL, 0, "under sudo, run COMMAND as root and not as you" },
	{ 0 },
};

static const struct argp_option recording_flags[] = {
	{ "output", 'o', "FILE", 0,
	  "record into FILE (" DEFAULT_RECORDING "); the last one is kept as FILE.old", 3 },
	{ "counters", KEY_COUNTERS, "EVENTS", 0,
	  "also record these perf events' counts, every 100ms" },
	{ "frequency", 'F', "HZ", 0, "samples a second on each CPU (499); 0 for none" },
	{ "syscalls", KEY_SYSCALLS, "NAMES", OPTION_ARG_OPTIONAL,
	  "also record syscalls, all or those named, that last from --min (1ms) to --max" },
	{ "btf", KEY_BTF, "PATH", 0, "relocate BPF programs by these types, not the kernel's" },
	{ "span-function", KEY_SPAN_FUNCTION, "BINARY:SYMBOL", 0,
	  "make a span of each call of this function; may be repeated" },
	{ "scopes", KEY_SCOPES, "LIST", 0, "record only these scopes of libwallpath's (all)" },
	{ "buffer-events", KEY_BUFFER_EVENTS, "N", 0,
	  "libwallpath's buffer for each thread (2048)" },
	{ "drain-events", KEY_DRAIN_EVENTS, "N", 0, "drain such a buffer once it holds N (512)" },
	{ "wall-clock", KEY_WALL_CLOCK, "on|off", 0, "give its events the time of day (on)" },
	{ "deterministic", KEY_DETERMINISTIC, NULL, 0,
	  "number its events in one order, the same in each run" },
	{ 0 },
};

static const struct argp_option subject_flags[] = {
	{ .doc = "What the critical path explains:", .group = 4 },
	{ "thread", KEY_THREAD, "TID", 0, "this thread" },
	{ "from", KEY_FROM, "DURATION", 0, "from this long after the recording's start" },
	{ "to", KEY_TO, "DURATION", 0, "up to this long after the recording's start" },
	{ "span", KEY_SPAN, "NAME", 0,
	  "the slowest 1% of the spans or epochs called NAME or SCOPE:NAME" },
	{ "slowest", KEY_SLOWEST, "N", 0, "the slowest N spans" },
	{ "request", KEY_REQUEST, "ID", 0, "the spans of this request" },
	{ 0 },
};

static const struct argp_option result_flags[] = {
	{ .doc = "The result:", .group = 5 },
	{ "json", KEY_JSON, NULL, 0, "print JSON" },
	{ "result", KEY_RESULT, "FILE", 0, "write it to FILE" },
	{ 0 },
};

static const struct argp_option limit_flags[] = {
	{ "limit", KEY_LIMIT, "N", 0, "show N rows of text (20); 0 for all. JSON has all", 5 },
	{ 0 },
};

static const struct argp_option filter_flags[] = {
	{ "pid", KEY_PID, "PID", 0, "only this process's threads", 1 },
	{ "tid", KEY_TID, "TID", 0, "only this thread" },
	{ "no-stacks", KEY_NO_STACKS, NULL, 0, "leave stacks out, and sum over them" },
	{ "each", KEY_EACH, NULL, 0, "list single waits or calls, not their sums" },
	{ 0 },
};

static const struct argp_option duration_flags[] = {
	{ "min", KEY_MIN, "DURATION", 0, "only waits, delays or calls at least this long", 1 },
	{ "max", KEY_MAX, "DURATION", 0, "only those at most this long" },
	{ 0 },
};

/* In the order of enum flag_group. */
static const struct argp_option *const groups[] = {
	target_flags, recording_flags, subject_flags,  result_flags,
	limit_flags,  filter_flags,    duration_flags,
};

struct parser {
	struct invocation *invocation;
	const struct syntax *syntax;
	void *options;
	ARRAY(struct argp_option) flags;
	struct error *failure;
};

static struct error *set_target(struct target_spec *target, enum target_kind kind)
{
	if (target->kind && target->kind != kind)
		return error_new("give only one of -- COMMAND, -p, -t, --cgroup and --all");
	target->kind = kind;
	return NULL;
}

/* Ids come as `pidof` and `pgrep` print them, too. */
static struct error *add_ids(struct target_spec *target, enum target_kind kind, const char *list)
{
	AUTO_FREE char *copy = strdup(list);
	size_t before = target->ids.count;
	uint64_t id;

	TRY_ALLOC(copy);
	TRY(set_target(target, kind));
	for (char *rest = copy, *word; (word = strsep(&rest, ", \t\r\n"));) {
		if (!*word)
			continue;
		TRY(parse_number(word, 1, INT_MAX, &id));
		TRY_ALLOC(array_push(&target->ids, (pid_t)id));
	}
	return target->ids.count > before ? NULL : error_new("the list is empty");
}

static struct error *parse_positive_duration(const char *text, uint64_t *ns)
{
	TRY(parse_duration(text, ns));
	return *ns ? NULL : error_new("it must be more than 0");
}

static struct error *parse_uint32(const char *text, uint32_t least, uint32_t most, uint32_t *value)
{
	uint64_t wide;

	TRY(parse_number(text, least, most, &wide));
	*value = (uint32_t)wide;
	return NULL;
}

struct error *append_to_list(char **list, const char *items)
{
	char *longer;

	TRY_ALLOC(asprintf(&longer, "%s%s%s", *list ? *list : "", *list ? ", " : "", items) >= 0);
	free(*list);
	*list = longer;
	return NULL;
}

static struct error *take_path(const char **path, const char *value)
{
	*path = value;
	return *value ? NULL : error_new("the path is empty");
}

static struct error *take_span_flag(struct client_settings *spans, int key, const char *value)
{
	if (key == KEY_SCOPES && !client_settings_set_scopes(spans, value))
		return error_new("the list must be under %zu bytes", sizeof(spans->scopes));
	if (key == KEY_BUFFER_EVENTS)
		TRY(parse_uint32(value, CLIENT_BUFFER_EVENTS_MIN, CLIENT_BUFFER_EVENTS_MAX,
				 &spans->buffer_events));
	if (key == KEY_DRAIN_EVENTS)
		TRY(parse_uint32(value, 1, CLIENT_BUFFER_EVENTS_MAX, &spans->drain_events));
	if (key == KEY_WALL_CLOCK && !(spans->wall_clock = client_switch_of(value)))
		return error_new("it must be on or off");
	if (key == KEY_DETERMINISTIC)
		spans->deterministic = CLIENT_ON;
	if (spans->buffer_events && spans->drain_events > spans->buffer_events)
		return error_new("--drain-events must not be more than --buffer-events");
	return NULL;
}

static struct error *take_recording_flag(struct record_options *record, int key, const char *value)
{
	switch (key) {
	case 'p':
		return add_ids(&record->target, TARGET_PROCESSES, value);
	case 't':
		return add_ids(&record->target, TARGET_THREADS, value);
	case KEY_CGROUP:
		TRY_ALLOC(array_push(&record->target.cgroups, value));
		return set_target(&record->target, TARGET_CGROUPS);
	case KEY_ALL:
		return set_target(&record->target, TARGET_ALL);
	case 'd':
		return parse_positive_duration(value, &record->duration_ns);
	case 'o':
		return take_path(&record->output_path, value);
	case KEY_COUNTERS:
		collect_request(&record->collect, "counters");
		return append_to_list(&record->collect.counters, value);
	case 'F':
		return parse_uint32(value, 0, SAMPLE_HZ_MAX, &record->collect.sample_hz);
	case KEY_SPAN_FUNCTION:
		collect_request(&record->collect, "functions");
		return function_list_add(&record->collect.functions, value);
	case KEY_SCOPES ... KEY_DETERMINISTIC:
		return take_span_flag(&record->collect.spans, key, value);
	case KEY_SYSCALLS:
		collect_request(&record->collect, "syscalls");
		return value ? syscall_selection_add(&record->collect.syscalls, value) : NULL;
	case KEY_BTF:
		return take_path(&record->btf_path, value);
	default:
		record->as_root = true;
		return NULL;
	}
}

static struct error *take_reading_flag(struct invocation *invocation, int key, const char *value)
{
	struct filter *filter = &invocation->view.filter;
	uint32_t rows = 0;

	switch (key) {
	case KEY_THREAD:
		return parse_uint32(value, 1, INT_MAX, &invocation->view.subject.tid);
	case KEY_FROM:
		return parse_duration(value, &invocation->view.subject.from_ns);
	case KEY_TO:
		return parse_positive_duration(value, &invocation->view.subject.to_ns);
	case KEY_SPAN:
		invocation->view.subject.span = value;
		return *value ? NULL : error_new("the name is empty");
	case KEY_SLOWEST:
		return parse_uint32(value, 1, INT_MAX, &invocation->view.subject.slowest);
	case KEY_REQUEST:
		return parse_number(value, 1, UINT64_MAX, &invocation->view.subject.request);
	case KEY_PID:
		return parse_uint32(value, 1, INT_MAX, &filter->pid);
	case KEY_TID:
		return parse_uint32(value, 1, INT_MAX, &filter->tid);
	case KEY_MIN:
		filter->has_min = true;
		return parse_duration(value, &filter->min_ns);
	case KEY_MAX:
		return parse_positive_duration(value, &filter->max_ns);
	case KEY_NO_STACKS:
		filter->no_stacks = true;
		return NULL;
	case KEY_EACH:
		invocation->view.lists_each = true;
		return NULL;
	case KEY_RESULT:
		return take_path(&invocation->result_path, value);
	case KEY_LIMIT:
		TRY(parse_uint32(value, 0, INT_MAX, &rows));
		invocation->most_rows = rows ? rows : SIZE_MAX;
		return NULL;
	default:
		invocation->wants_json = true;
		return NULL;
	}
}

static const struct argp_option *find_flag(const struct argp_option *flags, int key)
{
	for (; flags && (flags->name || flags->doc); flags++)
		if (flags->name && flags->key == key)
			return flags;
	return NULL;
}

static struct error *take_flag(struct parser *parser, const struct argp_option *flag,
			       const char *value)
{
	if (find_flag(parser->syntax->flags, flag->key))
		return parser->syntax->take(parser->options, flag->key, value);
	if (!find_flag(target_flags, flag->key) && !find_flag(recording_flags, flag->key))
		return take_reading_flag(parser->invocation, flag->key, value);
	parser->invocation->recording_flag = flag->name;
	return take_recording_flag(&parser->invocation->record, flag->key, value);
}

/* An optional value needs its `=`, and without it would be taken for a file. */
static const char *detached_value(const struct argp_option *flag, const char *value,
				  const struct argp_state *state)
{
	const char *next = state->next < state->argc ? state->argv[state->next] : "-";

	return flag->flags & OPTION_ARG_OPTIONAL && !value && *next != '-' && !view_find(next) ?
		       next :
		       NULL;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): argp's type */
static error_t on_argument(int key, char *value, struct argp_state *state)
{
	struct parser *parser = state->input;
	const struct argp_option *flag = find_flag(parser->flags.items, key);
	struct error *err = NULL;

	if (key == ARGP_KEY_ARG)
		err = array_push(&parser->invocation->operands, value) ? NULL : error_no_memory();
	else if (!flag)
		return ARGP_ERR_UNKNOWN;
	else if (detached_value(flag, value, state))
		err = error_hint(error_new("its value must follow an ="), "try: --%s=%s",
				 flag->name, detached_value(flag, value, state));
	else
		err = take_flag(parser, flag, value);
	if (err && flag)
		err = flag->key <= CHAR_MAX ? error_wrap(err, "-%c", flag->key) :
					      error_wrap(err, "--%s", flag->name);
	parser->failure = error_first(parser->failure, err);
	return 0;
}

static struct error *add_flags(struct parser *parser, const struct argp_option *flags)
{
	for (; flags && (flags->name || flags->doc); flags++)
		TRY_ALLOC(array_push(&parser->flags, *flags));
	return NULL;
}

static void parser_free(struct parser *parser)
{
	array_free(&parser->flags);
}

/* argp would echo an unknown flag as it is. */
static struct error *refuse_unprintable_flags(struct invocation *invocation)
{
	for (int i = 1; i < invocation->argc; i++) {
		const char *word = invocation->argv[i];

		for (const char *at = word; *word == '-' && *at && *at != '=';)
			if (text_is_control(text_next(&at) % TEXT_INVALID))
				return error_hint(
					usage_error(invocation, "there is no flag '%s'", word),
					"`%s --help` lists the flags", invocation->argv[0]);
	}
	return NULL;
}

struct error *parse_arguments(struct invocation *invocation, const struct syntax *syntax,
			      void *options)
{
	CLEANUP(parser_free) struct parser parser = { invocation, syntax, options };
	const struct subject_options *subject = &invocation->view.subject;

	TRY(refuse_unprintable_flags(invocation));
	TRY(add_flags(&parser, syntax->flags));
	for (size_t i = 0; i < COUNT_OF(groups); i++)
		if (syntax->groups & 1U << i)
			TRY(add_flags(&parser, groups[i]));
	TRY_ALLOC(array_push(&parser.flags, (struct argp_option){ 0 }));

	struct argp argp = { parser.flags.items, on_argument, syntax->usage, syntax->about };

	argp_err_exit_status =
		invocation->record.target.command ? STATUS_WALLPATH_FAILED : STATUS_USAGE;
	TRY_ALLOC(!argp_parse(&argp, invocation->argc, invocation->argv, ARGP_IN_ORDER, NULL,
			      &parser));
	if (parser.failure) {
		invocation->status = STATUS_USAGE;
		return parser.failure;
	}
	if (has_target(invocation) && !(syntax->groups & FLAGS_TARGET))
		return usage_error(invocation, "`%s` runs no command", invocation->argv[0]);
	if (subject->to_ns && subject->from_ns >= subject->to_ns)
		return usage_error(invocation, "--from must be before --to");
	if (invocation->view.filter.max_ns &&
	    invocation->view.filter.min_ns > invocation->view.filter.max_ns)
		return usage_error(invocation, "--min must not be more than --max");
	/* A command that shows no view has no other use for them. */
	if (!(syntax->groups & FLAGS_FILTER) &&
	    (invocation->view.filter.has_min || invocation->view.filter.max_ns) &&
	    !collect_is_requested(&invocation->record.collect, "syscalls"))
		return error_hint(usage_error(invocation,
					      "here --min and --max choose the syscalls to record"),
				  "add --syscalls, or give them to `wallpath report`");
	return NULL;
}

struct error *choose_by_name(const char *noun, const char *name, const void *list,
			     const void **choice)
{
	const char *const *const *items = list, *nearest = NULL;
	char names[512] = "";
	size_t used = 0;

	for (; *items; items++) {
		*choice = *items;
		if (strcasecmp(**items, name) == 0)
			return NULL;
		if (!nearest || text_distance(**items, name) < text_distance(nearest, name))
			nearest = **items;
		if (used < sizeof(names))
			used += (size_t)snprintf(names + used, sizeof(names) - used, "%s%s",
						 used ? ", " : "", **items);
	}

	struct error *err =
		*name ? error_new("there is no %s '%s'", noun, name) : error_new("name a %s", noun);

	if (*name && nearest && text_distance(nearest, name) <= 2)
		return error_hint(err, "did you mean '%s'? The choices are: %s", nearest, names);
	return error_hint(err, "the choices are: %s", names);
}
