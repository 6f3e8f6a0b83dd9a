/* The flags that several commands share, and the parsing of a command's arguments. */
#pragma once
#include "cli/invocation.h"

enum flag_group {
	FLAGS_TARGET = 1 << 0,	  /* -p, -t, --cgroup, --all, -d, and a command after -- */
	FLAGS_RECORDING = 1 << 1, /* -o, and what to record */
	FLAGS_SUBJECT = 1 << 2,	  /* --thread, --from, --to, --span, --slowest, --request */
	FLAGS_RESULT = 1 << 3,	  /* --json, --result */
	FLAGS_LIMIT = 1 << 4,	  /* --limit */
	FLAGS_FILTER = 1 << 5,	  /* --pid, --tid, --no-stacks, --each */
	FLAGS_DURATIONS = 1 << 6, /* --min, --max */
};

/* Keys of a command's own flags that have no letter start here. */
enum {
	OWN_FLAG = 1000
};

struct syntax {
	const char *usage; /* one form a line */
	const char *about; /* text after a \v follows the flags */
	unsigned int groups;
	const struct argp_option *flags; /* its own, or NULL */
	/* Takes one of `flags`. The error need not name the flag. */
	struct error *(*take)(void *options, int key, const char *value);
};

/* Exits after --help, and after a flag that does not exist. */
struct error *parse_arguments(struct invocation *invocation, const struct syntax *syntax,
			      void *options);

/* Adds to a list with commas, which may be NULL and which the caller frees. */
struct error *append_to_list(char **list, const char *items);

/* Finds `name` in a list that ends with NULL, of structs that start with a name. */
struct error *choose_by_name(const char *noun, const char *name, const void *list,
			     const void **choice);
