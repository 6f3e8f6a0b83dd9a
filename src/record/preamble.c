#include "record/preamble.h"

#include "base/units.h"
#include "machine/hardware.h"

#include <inttypes.h>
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

static struct error *emit_number(struct event_sink *sink, uint64_t time_ns, const char *key,
				 uint64_t value)
{
	char text[24] = "";

	if (value)
		snprintf(text, sizeof(text), "%" PRIu64, value);
	return emit_property(sink, time_ns, key, text);
}

static struct error *emit_hardware(struct event_sink *sink, uint64_t time_ns)
{
	struct hardware hardware;

	hardware_discover("", &hardware);
	TRY(emit_property(sink, time_ns, "hardware.cpu_model", hardware.cpu_model));
	TRY(emit_property(sink, time_ns, "hardware.architecture", hardware.architecture));
	TRY(emit_property(sink, time_ns, "hardware.kernel_release", hardware.kernel_release));
	TRY(emit_number(sink, time_ns, "hardware.logical_cores", hardware.logical_cores));
	return emit_number(sink, time_ns, "hardware.ram_bytes", hardware.ram_bytes);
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
