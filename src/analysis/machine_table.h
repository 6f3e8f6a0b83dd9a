/* The machine that a recording came from, from its properties. Each is a table of one row. */
#pragma once
#include "analysis/result.h"

struct error *hardware_record(const struct model *model, struct table **out);
struct error *budgets_record(const struct model *model, struct table **out);
