#include "target/loader.h"

#include "base/text.h"
#include "base/units.h"

#include <errno.h>
#include <sys/stat.h>

enum {
	STACKS_PER_SECOND = 2000,
	RINGS_MAX = 32,
	/* Stacks may fill three quarters of a ring, and one more must fit after that. */
	RING_BYTES_MIN = 8 * STACK_COPY_BYTES,
};

static uint32_t ring_count(const struct target_config *config)
{
	return howmany(config->cpus, config->cpus_per_ring);
}

struct error *loader_init(struct loader *loader, enum target_kind kind, const char *btf_path)
{
	struct stat pid_namespace;

	if (!getenv("WALLPATH_BPF_LOG"))
		libbpf_set_print(NULL);

	int cpus = libbpf_num_possible_cpus();

	if (cpus <= 0)
		return error_hint(error_from_code(-cpus, "cannot count the CPUs"), "mount /sys");
	if (stat("/proc/self/ns/pid", &pid_namespace))
		return error_hint(error_from_errno("cannot find this process in /proc"),
				  "mount a /proc for this pid namespace");
	*loader = (struct loader){
		.config = {
			.kind = kind,
			.cpus = (uint32_t)cpus,
			.cpus_per_ring = (uint32_t)howmany(cpus, RINGS_MAX),
			.ring_bytes = cpus <= 4 ? 16 << 20 : 8 << 20,
			.pid_namespace = (uint32_t)pid_namespace.st_ino,
			.own_pid = (uint32_t)getpid(),
			.stack_interval_ns = NS_PER_S / STACKS_PER_SECOND,
		},
		.open_options = { .sz = sizeof(loader->open_options), .btf_custom_path = btf_path },
	};
	return NULL;
}

void loader_fit_rings(struct loader *loader, uint64_t budget_bytes)
{
	struct target_config *config = &loader->config;

	while (budget_bytes && config->ring_bytes > RING_BYTES_MIN &&
	       (uint64_t)config->ring_bytes * ring_count(config) > budget_bytes)
		config->ring_bytes /= 2;
}

static int prepare_map(const struct loader *loader, struct bpf_map *map)
{
	const char *name = bpf_map__name(map);
	const struct bpf_map *shared =
		loader->first ? bpf_object__find_map_by_name(loader->first, name) : NULL;

	if (shared && !bpf_map__is_internal(map))
		return bpf_map__reuse_fd(map, bpf_map__fd(shared));
	if (text_equal(name, "rings"))
		return bpf_map__set_max_entries(map, ring_count(&loader->config));
	if (text_equal(name, "scratch"))
		return bpf_map__set_max_entries(map, loader->config.cpus + 1);
	return 0;
}

static struct error *explain(struct error *err)
{
	if (err->code == EPERM)
		return error_hint(
			err,
			"the kernel forbids it: run as root outside any user namespace, and check for lockdown or a seccomp filter");
	return error_hint(err, "set WALLPATH_BPF_LOG=1 to see the kernel's reasons");
}

struct error *loader_load(struct loader *loader, struct bpf_object *object,
			  struct target_config *config)
{
	struct bpf_map *map;

	*config = loader->config;
	bpf_object__for_each_map(map, object)
	{
		if (prepare_map(loader, map))
			return error_from_errno("cannot share the BPF map %s", bpf_map__name(map));
	}
	if (bpf_object__load(object))
		return explain(error_from_errno("cannot load the BPF programs of %s",
						bpf_object__name(object)));
	if (!loader->first)
		loader->first = object;
	return NULL;
}

struct error *links_keep(struct links *links, struct bpf_link *link,
			 const struct bpf_program *program)
{
	if (!link)
		return explain(error_from_errno("cannot attach to %s",
						bpf_program__section_name(program)));
	if (array_push(&links->list, link))
		return NULL;
	bpf_link__destroy(link);
	return error_no_memory();
}

struct error *links_attach_tracepoints(struct links *links, const struct bpf_object *object)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, object)
	{
		if (bpf_program__autoload(program) &&
		    text_starts_with(bpf_program__section_name(program), "tp_btf/"))
			TRY(links_keep(links, bpf_program__attach(program), program));
	}
	return NULL;
}

void links_detach(struct links *links)
{
	array_for_each(link, &links->list)
		bpf_link__destroy(*link);
	array_free(&links->list);
}
