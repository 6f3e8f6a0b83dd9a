/* Has a name that would clear the screen, reorder text and break the lines of a folded profile. */
#include "planted.h"

int main(void)
{
	pthread_setname_np(pthread_self(), "a\x1b[2J\n;\xc2\x9b\xff\"\\z");
	burn(60);
	nap(30);
}
