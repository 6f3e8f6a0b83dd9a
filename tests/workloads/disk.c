/*
 * The program waits for the disk under the current folder.
 * Variants: direct_read, fsync.
 */
#include "planted.h"

enum {
	BLOCK_BYTES = 1 << 20,
	BLOCKS = 8,
	LENGTH_MS = 300
};

static _Alignas(4096) char block[BLOCK_BYTES];

FRAME static void read_block(int fd, int round)
{
	MUST(pread(fd, block, BLOCK_BYTES, (off_t)(round % BLOCKS) * BLOCK_BYTES) == BLOCK_BYTES);
}

/* The file grows each time, so that a journal has something to commit. */
FRAME static void commit_record(int fd, int round)
{
	MUST(write(fd, block, 4096) == 4096 && fsync(fd) == 0);
}

FRAME static void use_disk(int fd, void (*step)(int, int))
{
	int64_t start = clock_ns(CLOCK_MONOTONIC), blocked_before = blocked_clock_ns();

	for (int round = 0; clock_ns(CLOCK_MONOTONIC) - start < LENGTH_MS * 1000000LL; round++)
		step(fd, round);
	blocked("disk", __func__, blocked_clock_ns() - blocked_before);
	/* Which is larger depends on the disk. */
	truth("disk|cpu", __func__, clock_ns(CLOCK_MONOTONIC) - start);
}

int main(int argc, char **argv)
{
	bool direct = is_variant(argv, "direct_read");
	int fd = open("blocks", O_RDWR | O_CREAT | O_TRUNC | (direct ? O_DIRECT : 0), 0600);

	MUST(fd >= 0);
	memset(block, 'x', sizeof(block));
	for (int i = 0; direct && i < BLOCKS; i++)
		MUST(write(fd, block, BLOCK_BYTES) == BLOCK_BYTES);
	MUST(fsync(fd) == 0);
	use_disk(fd, direct ? read_block : commit_record);
	MUST(unlink("blocks") == 0);
}
