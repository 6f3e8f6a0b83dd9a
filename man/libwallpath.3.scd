libwallpath(3)

# NAME

libwallpath - mark requests and frames as spans for wallpath

# SYNOPSIS

```
#include <wallpath.h>

wallpath_span wallpath_span_begin(const char *scope, const char *name);
wallpath_span wallpath_span_begin_with(const char *scope, const char *name,
        const struct wallpath_details *details);
wallpath_span wallpath_span_begin_detached(const char *scope,
        const char *name, const struct wallpath_details *details);
void wallpath_span_end(wallpath_span span);
void wallpath_span_end_with(wallpath_span span,
        const struct wallpath_details *details);
wallpath_id wallpath_instant(const char *scope, const char *name);
wallpath_id wallpath_instant_with(const char *scope, const char *name,
        const struct wallpath_details *details);
wallpath_id wallpath_counter(const char *scope, const char *name,
        int64_t value);
wallpath_id wallpath_epoch(const char *scope, const char *name);

int wallpath_enabled(void);
int wallpath_configure(const struct wallpath_options *options);
int wallpath_flush(void);
int wallpath_finish(void);
uint64_t wallpath_dropped(void);
const char *wallpath_error(void);
int wallpath_get_hardware(struct wallpath_hardware *out);
```

Build with *pkg-config --cflags --libs wallpath*.

# DESCRIPTION

Events go to *wallpath record*, whether it started the program or attached later,
or to a file of the program's own. With neither, an event is a load and a branch.
Any thread may call any function. Texts are copied, and _errno_ is kept. A full
buffer drops the event and counts it.

A span is nested: it is the parent of its thread's events until that thread ends
it. A detached span is nobody's parent, and any thread may end it. An instant is
a moment, a counter is a level, and an epoch is the boundary between two frames.
In C++, *WALLPATH_SPAN*(_scope_, _name_) ends with its block.

*WALLPATH_DETAILS*() and *WALLPATH_OPTIONS*() make those structs with their _size_
set. Details are a _request_ id, which nested events inherit; a _resource_ id; up
to 4 _causes_, the ids of earlier events that this one needed; and a _payload_ of
up to 32 bytes. A scope is cut at 63 bytes and a name at 127. A process may use
4096 names.

*wallpath_configure*() is optional, and must come before the first event.
*wallpath_flush*() writes the buffers to the output file. *wallpath_finish*()
completes that file, as *exit*(3) does. *wallpath_get_hardware*() fills in the
hardware profile and its budgets, up to _out->size_ bytes.

# RETURN VALUE

An event returns its id, or 0 if nothing records its scope; ending the span 0
does nothing. *wallpath_enabled*() is false if events go nowhere. The other
functions that return an _int_ give 0 or a negative _errno_, and
*wallpath_error*() has the first problem in words, or NULL.

# ENVIRONMENT

These override the options of the same names, and yield to the flags of
*wallpath record*.

*WALLPATH_OUTPUT*
	Record to this file, with no recorder and no privileges. The last one is
	kept with _.old_ added. A forked child adds its pid to the name.

*WALLPATH_SCOPES*
	The enabled scopes, with commas between. Empty means all.

*WALLPATH_BUFFER_EVENTS*, *WALLPATH_DRAIN_EVENTS*
	Each thread's buffer (2048), and how many events make it drain (512).

*WALLPATH_WALL_CLOCK*
	Store the time of day: on (the default) or off.

*WALLPATH_DETERMINISTIC*
	Number all events in one order, the same in each run: on or off (the default).

# EXAMPLE

```
#include <stdio.h>
#include <wallpath.h>

int main(void)
{
    if (wallpath_configure(&WALLPATH_OPTIONS(.scopes = "http")))
        fprintf(stderr, "no spans: %s\\n", wallpath_error());

    wallpath_span span = wallpath_span_begin_with("http", "handle_request",
            &WALLPATH_DETAILS(.request = 42));

    wallpath_counter("http", "connections", 1);
    wallpath_span_end(span);
}
```

# SEE ALSO

*wallpath*(1)
