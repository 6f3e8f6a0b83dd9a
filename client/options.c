/* Capture options, from the program's code and from its environment. */
#include "process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

_Static_assert((int)WALLPATH_ON == CLIENT_ON && (int)WALLPATH_OFF == CLIENT_OFF, "they must agree");

static int set_output(const char *path)
{
	char *copy = strdup(path);

	if (!copy)
		return process_complain(ENOMEM, "out of memory");
	free(process.output);
	process.output = copy;
	return 0;
}

int options_apply(const struct wallpath_options *given)
{
	struct wallpath_options options = { 0 };
	struct client_settings settings = { 0 };

	if (given->size < sizeof(given->size) || given->size > CLIENT_PAGE_BYTES)
		return process_complain(EINVAL, "set `size` to sizeof(struct wallpath_options)");
	for (size_t i = sizeof(options); i < given->size; i++)
		if (((const char *)given)[i])
			return process_complain(EINVAL, "an option needs a newer libwallpath");
	memcpy(&options, given, given->size < sizeof(options) ? given->size : sizeof(options));
	if (options.buffer_events && (options.buffer_events < CLIENT_BUFFER_EVENTS_MIN ||
				      options.buffer_events > CLIENT_BUFFER_EVENTS_MAX))
		return process_complain(EINVAL, "buffer_events must be from %d to %d",
					CLIENT_BUFFER_EVENTS_MIN, CLIENT_BUFFER_EVENTS_MAX);
	if (options.drain_events >
	    (options.buffer_events ? options.buffer_events : CLIENT_BUFFER_EVENTS_MAX))
		return process_complain(EINVAL, "drain_events must not exceed buffer_events");
	if (options.wall_clock > WALLPATH_OFF || options.deterministic > WALLPATH_OFF)
		return process_complain(EINVAL, "a switch must be WALLPATH_ON or WALLPATH_OFF");
	if (options.scopes && !client_settings_set_scopes(&settings, options.scopes))
		return process_complain(EINVAL, "scopes must be under %zu bytes",
					sizeof(settings.scopes));
	settings.buffer_events = options.buffer_events;
	settings.drain_events = options.drain_events;
	settings.wall_clock = options.wall_clock;
	settings.deterministic = options.deterministic;
	process.settings = settings;
	return options.output && *options.output ? set_output(options.output) : 0;
}

/* A setuid program must not write where its caller says. */
static const char *variable(const char *name)
{
	const char *text = secure_getenv(name);

	return text && *text ? text : NULL;
}

static uint32_t number_from(const char *name, int least)
{
	const char *text = variable(name);
	char *end = NULL;
	long long number = text ? strtoll(text, &end, 10) : 0;

	if (!text || (!*end && number >= least && number <= CLIENT_BUFFER_EVENTS_MAX))
		return (uint32_t)number;
	process_complain(EINVAL, "%s was ignored: it must be a number from %d to %d", name, least,
			 CLIENT_BUFFER_EVENTS_MAX);
	return 0;
}

static uint32_t switch_from(const char *name)
{
	const char *text = variable(name);

	if (text && !client_switch_of(text))
		process_complain(EINVAL, "%s was ignored: it must be on or off", name);
	return text ? client_switch_of(text) : CLIENT_UNSET;
}

void options_apply_environment(void)
{
	const char *scopes = secure_getenv("WALLPATH_SCOPES");
	const char *output = variable("WALLPATH_OUTPUT");
	struct client_settings settings = {
		.buffer_events = number_from("WALLPATH_BUFFER_EVENTS", CLIENT_BUFFER_EVENTS_MIN),
		.drain_events = number_from("WALLPATH_DRAIN_EVENTS", 1),
		.wall_clock = switch_from("WALLPATH_WALL_CLOCK"),
		.deterministic = switch_from("WALLPATH_DETERMINISTIC"),
	};

	if (scopes && !client_settings_set_scopes(&settings, scopes))
		process_complain(EINVAL, "WALLPATH_SCOPES was ignored: it must be under %zu bytes",
				 sizeof(settings.scopes));
	client_settings_override(&process.settings, &settings);
	if (output)
		set_output(output);
}
