/*
 * two_phases PARSE_MS BACK_OFF_MS: computes, then sleeps, and prints how long each took. With
 * -DREBUILT, every function moves.
 */
#include "planted.h"

#ifdef REBUILT
__asm__(".text\n.skip 4096, 0x90");
#endif

FRAME static void parse(int ms)
{
	truth("cpu", __func__, burn(ms));
}

FRAME static void back_off(int ms)
{
	int64_t start = blocked_clock_ns();

	nap(ms);
	truth("timer", __func__, blocked_clock_ns() - start);
}

int main(int argc, char **argv)
{
	MUST(argc == 3);
	parse((int)strtol(argv[1], NULL, 10));
	back_off((int)strtol(argv[2], NULL, 10));
}
