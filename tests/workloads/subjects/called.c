/* A program that knows nothing of spans: it calls `serve` three times, and that calls `descend`. */
#include <setjmp.h>
#include <unistd.h>

static jmp_buf escape;

__attribute__((noinline)) int descend(int depth)
{
	volatile int below = depth > 0 ? descend(depth - 1) : 0;

	if (depth < 0)
		longjmp(escape, 1);
	return below + 1;
}

__attribute__((noinline)) int serve(int depth)
{
	usleep(3000);
	return setjmp(escape) ? 0 : descend(depth);
}

int main(void)
{
	int first = serve(1);
	int second = serve(-1);

	return first + second + serve(0) != 3;
}
