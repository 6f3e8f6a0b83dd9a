#include "record/preamble.h"

#include "base/units.h"
#include "machine/facts.h"

#include <time.h>

/* An unknown fact is left out. */
struct error *emit_property(struct event_sink *sink, uint64_t time_ns, const char *key,
			    const char *value)
{
	if (!*value)
		return NULL;
	return EMIT(sink, property, time_ns, .key = wire_text_of(key),
		    .value = wire_text_of(value));
}

static struct error *emit_hardware(struct event_sink *sink, uint64_t time_ns)
{
	struct machine_fact facts[MACHINE_FACTS_MAX];
	struct hardware hardware;

	hardware_discover("", &hardware);
	for (size_t i = 0, count = machine_facts(&hardware, facts); i < count; i++)
		TRY(emit_property(sink, time_ns, facts[i].key, facts[i].value));
	return NULL;
}

struct error *emit_preamble(struct event_sink *sink, uint64_t time_ns,
			    const struct target_spec *spec, pid_t command_pid, uint32_t sample_hz)
{
	AUTO_FREE char *description = target_spec_describe(spec);
	struct timespec real;

	TRY_ALLOC(description);
	clock_gettime(CLOCK_REALTIME, &real);
	TRY(EMIT(sink, start, time_ns, .target = spec->kind,
		 .description = wire_text_of(description), .command_pid = (uint64_t)command_pid,
		 .sample_period_ns = sample_hz ? NS_PER_S / sample_hz : 0,
		 .realtime_ns = (uint64_t)real.tv_sec * NS_PER_S + (uint64_t)real.tv_nsec));
	TRY(emit_property(sink, time_ns, "recorder.version", WALLPATH_VERSION));
	return emit_hardware(sink, time_ns);
}
