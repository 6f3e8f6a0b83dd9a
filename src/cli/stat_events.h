/* What `stat` says of events without counting them. */
#pragma once
#include "cli/invocation.h"

/* --check. The status becomes 1 unless every event can be counted. */
struct error *stat_check(struct invocation *invocation, const char *events);

/* --list. `word` narrows it, or is NULL. */
struct error *stat_list(struct invocation *invocation, const char *word);
