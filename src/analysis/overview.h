/* What a recording holds and how far it can be trusted, as tables. */
#pragma once
#include "analysis/machine_table.h"

/* Each of these has one row. */
struct error *quality_record(const struct model *model, struct table **out);
struct error *recording_record(const struct model *model, struct table **out);

/* The target's threads, with most CPU time first. */
struct error *threads_table(const struct model *model, struct table **out);

/* A row for each check of integrity. `passed` is false if any failed. */
struct error *checks_table(const struct model *model, struct table **out, bool *passed);
