/* Loads and attaches BPF objects, so that all of them share the target's maps and settings. */
#pragma once
#include "base/array.h"
#include "base/error.h"
#include "target/abi.h"

#include <bpf/libbpf.h>

struct loader {
	struct target_config config;
	struct bpf_object_open_opts open_options;
	struct bpf_object *first; /* whose maps the others use */
};

struct links {
	ARRAY(struct bpf_link *) list;
};

/* `btf_path` may be NULL. WALLPATH_BPF_LOG in the environment lets libbpf's own messages through.
 */
struct error *loader_init(struct loader *loader, enum target_kind kind, const char *btf_path);

/* Halves the rings until they all fit in the budget, unless that is 0. */
void loader_fit_rings(struct loader *loader, uint64_t budget_bytes);

/* Loads an object that was opened with `open_options`. `config` is the one in its constants. */
struct error *loader_load(struct loader *loader, struct bpf_object *object,
			  struct target_config *config);

/* Attaches the object's BTF tracepoints, in the order of the source. */
struct error *links_attach_tracepoints(struct links *links, const struct bpf_object *object);

/* Keeps a link that libbpf returned for `program`, or explains why there is none. */
struct error *links_keep(struct links *links, struct bpf_link *link,
			 const struct bpf_program *program);

void links_detach(struct links *links);
