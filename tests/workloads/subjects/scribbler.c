/* scribbler SEED: overwrites its own span buffers, as a program with a stray pointer might. */
#include "wire/client.h"

#include <wallpath.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct client_memory *find_memory(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512];
	uintptr_t found = 0;

	while (fgets(line, sizeof(line), maps)) {
		uintptr_t start = strtoul(line, NULL, 16);

		if (strstr(line, CLIENT_MEMFD_NAME) && strstr(line, "rw-s 00000000") &&
		    start != (uintptr_t)wallpath_gate)
			found = start;
	}
	fclose(maps);
	return (struct client_memory *)found;
}

static uint64_t wild(void)
{
	return ((uint64_t)mrand48() << 32 ^ (uint64_t)lrand48()) >> lrand48() % 64;
}

int main(int argc, char **argv)
{
	for (int i = 0; i < 1000; i++)
		wallpath_counter("load", "step", i);
	wallpath_gate[0] = 1;
	srand48(strtol(argv[argc - 1], NULL, 10));

	struct client_memory *memory = find_memory();
	uint64_t offset = memory->rings[0].offset;
	struct client_event *events = (void *)((char *)memory + offset);

	memset(memory->labels, 'x', sizeof(memory->labels));
	for (uint32_t i = 1; i < CLIENT_RINGS; i++) {
		struct client_ring *ring = &memory->rings[i];

		ring->offset = i % 3 ? offset + i % 8 * sizeof(*events) : wild();
		ring->capacity = i % 5 ? 200 : (uint32_t)wild();
		ring->head = i % 7 ? wild() % 200 : wild();
		ring->dropped = i % 512 ? 0 : wild();
		ring->session = memory->session;
		if (i % 512 == 0)
			usleep(7000);
		((uint64_t *)events)[lrand48() % (200L * 16)] = wild();
		memory->ring_count = i % 1000 ? i : (uint32_t)wild();
	}
	return 0;
}
