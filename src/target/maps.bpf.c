/*
 * The maps that all objects share. This object loads at once, as it needs none of the kernel's
 * types, and the others can then load side by side.
 */
#define VERIFIED_ONCE static
#include "target/object.bpf.h"

/* Asking the kernel for one name is quicker than reading /proc/kallsyms, and needs no CAP_SYSLOG. */
SEC("syscall")
int name_kernel_address(struct kernel_name *query)
{
	static const char format[] = "%ps";
	__u64 address = query->address, text[sizeof(query->text) / sizeof(__u64)] = { 0 };

	bpf_snprintf((char *)text, sizeof(text), format, &address, sizeof(address));
	__builtin_memcpy(query->text, text, sizeof(text));
	return 0;
}
