/*
 * The memory that libwallpath writes its events to, and that one reader drains: the recorder, or a
 * thread of the library's own. See docs/library.md.
 *
 *     struct client_memory | the rings' events, allocated as threads need them
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#define CLIENT_MAGIC 0x31304e4150535057 /* "WPSPAN01": another layout takes another number */
#define CLIENT_MEMFD_NAME "wallpath-spans"

enum {
	CLIENT_MEMORY_BYTES = 1 << 30, /* of address space, at most */
	CLIENT_PAGE_BYTES = 4096,
	CLIENT_RINGS = 4096,
	CLIENT_LABELS = 4096,
	CLIENT_CAUSES = 4,
	CLIENT_PAYLOAD_BYTES = 32,
	CLIENT_BUFFER_EVENTS_MIN = 16,
	CLIENT_BUFFER_EVENTS_MAX = 1 << 20,
};

/* As in enum wallpath_switch. */
enum client_switch {
	CLIENT_UNSET,
	CLIENT_ON,
	CLIENT_OFF,
};

/* A field that is 0 is not set. */
struct client_settings {
	uint32_t buffer_events, drain_events;
	uint32_t wall_clock, deterministic; /* enum client_switch */
	uint32_t has_scopes;
	char scopes[1024];
};

/* As in enum wallpath_kind, with one more. */
enum client_kind {
	CLIENT_BEGIN = 1,
	CLIENT_BEGIN_DETACHED,
	CLIENT_END,
	CLIENT_INSTANT,
	CLIENT_COUNTER,
	CLIENT_EPOCH,
	/* The ring's next events are a new thread's: `id` is its own tid, `payload` its name. */
	CLIENT_THREAD,
};

/* Most events touch only the first cache line. */
struct client_event {
	uint64_t time; /* the program's CLOCK_MONOTONIC, or ticks if the session counts those */
	uint64_t sequence, id, parent, request, resource;
	int64_t value;
	uint32_t label;
	uint8_t kind, cause_count, payload_bytes;
	uint64_t causes[CLIENT_CAUSES];
	char payload[CLIENT_PAYLOAD_BYTES];
};

_Static_assert(sizeof(struct client_event) == 128, "an event is two cache lines");

struct client_label {
	char scope[64];
	char name[128];
};

/* One writer and one reader. `head` and `tail` count events. */
struct client_ring {
	_Alignas(128) uint64_t head;
	uint64_t dropped;
	uint64_t offset;
	uint32_t capacity;
	uint32_t session; /* written last: the fields above are that session's */
	_Alignas(128) uint64_t tail;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the gate needs a page to itself */
struct client_memory {
	/* The program maps this page over `wallpath_gate`, so a reader can turn its events on. */
	uint8_t is_off;
	_Alignas(CLIENT_PAGE_BYTES) uint64_t magic;
	uint32_t session; /* of the reader, or 0 with none; a futex */
	uint32_t last_session;
	uint32_t counts_ticks;	       /* in this session: see wire/ticks.h */
	struct client_settings wanted; /* by the program and its environment */
	struct client_settings active; /* for this session, with every field set */
	_Alignas(128) uint32_t ring_count;
	uint32_t label_count;
	uint64_t dropped; /* events that had no ring or no label */
	_Alignas(CLIENT_PAGE_BYTES) struct client_ring rings[CLIENT_RINGS];
	struct client_label labels[CLIENT_LABELS];
};

/* Copies the fields that are set in `over`. */
void client_settings_override(struct client_settings *settings, const struct client_settings *over);

/* Gives each field that is unset, or out of its range, its default. */
void client_settings_complete(struct client_settings *settings);

/* False if the list is too long. */
bool client_settings_set_scopes(struct client_settings *settings, const char *scopes);

/* CLIENT_UNSET unless the text is on, off, 1, 0, true, false, yes or no. */
enum client_switch client_switch_of(const char *text);

bool client_scope_is_enabled(const struct client_settings *settings, const char *scope);
