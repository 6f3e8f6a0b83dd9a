#include "wire/client.h"

#include <string.h>
#include <strings.h>

enum {
	DEFAULT_BUFFER_EVENTS = 2048,
	DEFAULT_DRAIN_EVENTS = 512,
};

void client_settings_override(struct client_settings *settings, const struct client_settings *over)
{
	if (over->buffer_events)
		settings->buffer_events = over->buffer_events;
	if (over->drain_events)
		settings->drain_events = over->drain_events;
	if (over->wall_clock)
		settings->wall_clock = over->wall_clock;
	if (over->deterministic)
		settings->deterministic = over->deterministic;
	if (over->has_scopes)
		client_settings_set_scopes(settings, over->scopes);
}

void client_settings_complete(struct client_settings *settings)
{
	if (settings->buffer_events < CLIENT_BUFFER_EVENTS_MIN ||
	    settings->buffer_events > CLIENT_BUFFER_EVENTS_MAX)
		settings->buffer_events = DEFAULT_BUFFER_EVENTS;
	if (!settings->drain_events || settings->drain_events > settings->buffer_events)
		settings->drain_events = settings->buffer_events < DEFAULT_BUFFER_EVENTS ?
						 settings->buffer_events / 4 :
						 DEFAULT_DRAIN_EVENTS;
	if (settings->wall_clock != CLIENT_OFF)
		settings->wall_clock = CLIENT_ON;
	if (settings->deterministic != CLIENT_ON)
		settings->deterministic = CLIENT_OFF;
	settings->scopes[sizeof(settings->scopes) - 1] = '\0';
}

bool client_settings_set_scopes(struct client_settings *settings, const char *scopes)
{
	size_t length = strlen(scopes);

	if (length >= sizeof(settings->scopes))
		return false;
	memcpy(settings->scopes, scopes, length + 1);
	settings->has_scopes = true;
	return true;
}

enum client_switch client_switch_of(const char *text)
{
	static const char *const words[] = { "on", "off", "1", "0", "true", "false", "yes", "no" };

	for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++)
		if (strcasecmp(text, words[i]) == 0)
			return i % 2 ? CLIENT_OFF : CLIENT_ON;
	return CLIENT_UNSET;
}

bool client_scope_is_enabled(const struct client_settings *settings, const char *scope)
{
	static const char between[] = ", \t\r\n";
	const char *at = settings->scopes + strspn(settings->scopes, between);

	if (!*at)
		return true;
	for (; *at; at += strspn(at, between)) {
		size_t length = strcspn(at, ",");

		while (strchr(between, at[length - 1]))
			length--;
		if (strlen(scope) == length && memcmp(scope, at, length) == 0)
			return true;
		at += length;
	}
	return false;
}
