/* What a recording needs of the machine. Each error says how to get it. */
#pragma once
#include "base/error.h"

struct error *check_kernel_release(void);
struct error *check_privileges(void);

/* `override_path` may be NULL. It replaces only the types used for relocation. */
struct error *check_btf(const char *override_path);

/* Whether a deleted binary can be opened through its process. Recording works without. */
struct error *check_map_files(void);
