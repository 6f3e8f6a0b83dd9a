#include "target/objects.h"

#include "base/cleanup.h"

#include <arpa/inet.h>

/* The record holds the components innermost first, each with a NUL. */
static void print_path(FILE *out, const struct object_record *record)
{
	size_t end = MIN(record->text_bytes, sizeof(record->text));
	bool is_bare_name = !record->reaches_root && end == strnlen(record->text, end) + 1;

	if (!record->reaches_root && !is_bare_name)
		fputs("…", out);
	if (record->reaches_root && !end)
		fputc('/', out);
	while (end) {
		size_t start = end - 1;

		while (start && record->text[start - 1])
			start--;
		fprintf(out, "%s%.*s", is_bare_name ? "" : "/", (int)(end - 1 - start),
			record->text + start);
		end = start;
	}
}

static void print_unix_socket(FILE *out, const struct object_record *record)
{
	int size = (int)MIN(record->text_bytes, sizeof(record->text));
	bool is_abstract = size && !record->text[0];

	fputs("unix socket", out);
	if (size)
		fprintf(out, " %s%.*s", is_abstract ? "@" : "", size - is_abstract,
			record->text + is_abstract);
}

static void print_socket(FILE *out, const struct object_record *record)
{
	char address[INET6_ADDRSTRLEN];
	bool is_v6 = record->family == AF_INET6;

	if (record->family == AF_UNIX) {
		print_unix_socket(out, record);
		return;
	}
	if (!inet_ntop(record->family, record->address, address, sizeof(address))) {
		fprintf(out, "socket:[%llu]", record->inode);
		return;
	}
	fputs(record->protocol == IPPROTO_TCP ? "tcp" :
	      record->protocol == IPPROTO_UDP ? "udp" :
						"ip",
	      out);
	fprintf(out, " %s %s%s%s:%u", record->is_connected ? "to" : "on", is_v6 ? "[" : "", address,
		is_v6 ? "]" : "", record->port);
}

struct error *emit_object(struct event_sink *sink, const struct object_record *record,
			  uint64_t time_ns)
{
	char name[sizeof(record->text) + 64] = "";
	FILE *out = fmemopen(name, sizeof(name) - 1, "w");

	TRY_ALLOC(out);
	if (record->kind == OBJECT_SOCKET)
		print_socket(out, record);
	else if (record->kind == OBJECT_PIPE && !record->reaches_root)
		fprintf(out, "pipe:[%llu]", record->inode);
	else
		print_path(out, record);
	fclose(out);
	return EMIT(sink, object, time_ns, .id = record->id, .name = wire_text_of(name),
		    .peer_pid = record->peer_pid,
		    .kind = record->kind == OBJECT_SOCKET && record->family == AF_UNIX ?
				    OBJECT_UNIX_SOCKET :
				    record->kind);
}
