/* The LTTng-UST tracepoint that says what a wallpath counter does. LTTng includes it many times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "span_probe.h"

#if !defined(SPAN_PROBE_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define SPAN_PROBE_H
#include <lttng/tracepoint.h>

LTTNG_UST_TRACEPOINT_EVENT(bench, step, LTTNG_UST_TP_ARGS(long, value),
			   LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(long, value, value)))
#endif

#include <lttng/tracepoint-event.h>
