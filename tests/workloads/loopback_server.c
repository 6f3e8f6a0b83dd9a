/*
 * A client waits on loopback TCP. The wake-up runs in a softirq, yet the server is its cause.
 * Waiting for the server's exit makes a second way to it, so one variant does not.
 * Variants: socket_only, await_exit.
 */
#include "planted.h"
#include <arpa/inet.h>

enum {
	REQUESTS = 20
};

FRAME static int64_t render_page(void)
{
	return burn(20);
}

FRAME static void serve(int listener)
{
	int client = accept(listener, NULL, NULL);
	int64_t rendering = 0;
	char byte;

	MUST(client >= 0);
	for (int served = 1; read(client, &byte, 1) == 1; served++) {
		rendering += render_page();
		if (served == REQUESTS)
			truth("cpu", "render_page", rendering);
		MUST(write(client, &byte, 1) == 1);
	}
}

FRAME static void fetch_pages(const struct sockaddr_in *address)
{
	int server = socket(AF_INET, SOCK_STREAM, 0);
	char byte = 'x';

	MUST(connect(server, (const void *)address, sizeof(*address)) == 0);
	for (int i = 0; i < REQUESTS; i++)
		MUST(write(server, &byte, 1) == 1 && read(server, &byte, 1) == 1);
	close(server);
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	MUST(bind(listener, (void *)&address, size) == 0 && listen(listener, 1) == 0);
	MUST(getsockname(listener, (void *)&address, &size) == 0);
	if (fork() == 0) {
		serve(listener);
		return 0;
	}
	fetch_pages(&address);
	if (is_variant(argv, "await_exit"))
		wait(NULL);
	else
		via_wait("fetch_pages", "socket");
}
