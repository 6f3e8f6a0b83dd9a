#include "target/support.h"

#include "base/cleanup.h"
#include "target/proc.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

struct error *check_kernel_release(void)
{
	struct utsname system;
	char *end;

	if (uname(&system))
		return error_from_errno("cannot tell the kernel's release");

	long major = strtol(system.release, &end, 10);
	long minor = strtol(end + (*end == '.'), NULL, 10);

	if (major > 6 || (major == 6 && minor >= 1))
		return NULL;
	return error_hint(error_new("cannot record on Linux %s", system.release),
			  "recording needs Linux 6.1 or later; recordings can be read anywhere");
}

struct error *check_privileges(void)
{
	if (has_capability(CAP_SYS_ADMIN) ||
	    (has_capability(CAP_BPF) && has_capability(CAP_PERFMON)))
		return NULL;
	return error_hint(
		error_new("cannot load BPF programs: this needs root, or CAP_BPF with CAP_PERFMON"),
		"try the same command under sudo");
}

struct error *check_btf(const char *override_path)
{
	struct stat status;

	if (stat(KERNEL_BTF, &status) || !status.st_size)
		return error_hint(
			error_new("the kernel has no BTF type information at " KERNEL_BTF),
			"use a kernel built with CONFIG_DEBUG_INFO_BTF=y, and mount /sys in a container; --btf cannot replace it");
	if (!override_path)
		return NULL;
	if (stat(override_path, &status))
		return error_hint(error_from_errno("cannot read the BTF in %s", override_path),
				  "check the path, or leave out --btf");

	libbpf_print_fn_t printer = libbpf_set_print(NULL);
	struct btf *types = S_ISREG(status.st_mode) ? btf__parse(override_path, NULL) : NULL;

	libbpf_set_print(printer);
	if (!types)
		return error_hint(
			error_new("%s holds no BTF", override_path),
			"give a raw BTF file or a vmlinux with a .BTF section, or leave out --btf");
	btf__free(types);
	return NULL;
}

struct error *check_map_files(void)
{
	if (has_capability(CAP_SYS_PTRACE) &&
	    (has_capability(CAP_SYS_ADMIN) || has_capability(CAP_CHECKPOINT_RESTORE)))
		return NULL;
	return error_hint(
		error_new("cannot open binaries through other processes"),
		"stacks in deleted libraries and other users' processes will be cut: run as root, or add CAP_SYS_PTRACE and CAP_CHECKPOINT_RESTORE");
}
