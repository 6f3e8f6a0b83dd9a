/* Tables of counter readings. They keep copies of their texts, and so may outlive the readings. */
#pragma once
#include "analysis/result.h"

struct error *counter_rows(const struct readings *readings, struct table **out);

/* The same rows, for people. */
struct error *counter_digest(const struct readings *readings, struct table **out);

/* IPC, miss rates and CPUs used, wherever both inputs were counted alike. Titled unless empty. */
struct error *counter_ratios(const struct readings *readings, struct table **out);

/* A sentence for each reason why values are missing or partial. */
struct error *counter_notes(const struct readings *readings, struct table **out);
