/* What `verify` checks of span events. Each function adds rows to the table of checks. */
#pragma once
#include "analysis/result.h"

/* That sequence numbers rise, causes come first and spans close. No rows if there are no spans. */
struct error *check_spans(const struct model *model, struct table *checks, bool *passed);

/* That two recordings hold the same span events, times apart; or where they first differ. */
struct error *check_sameness(const char *path, const char *other_path, struct table *checks,
			     bool *passed);
