/* jit MAP: sleeps 100 ms under generated code named "first", then 200 ms at the same address under
 * "second". */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int count, char **arguments)
{
	/* push %rbp; mov %rsp, %rbp; call *%rsi; pop %rbp; ret */
	static const unsigned char code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd6, 0x5d, 0xc3 };
	void *page = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	void (*call)(useconds_t, int (*)(useconds_t)) = page;
	FILE *map = count == 2 && page != MAP_FAILED ? fopen(arguments[1], "a") : NULL;

	if (!map)
		return 1;
	memcpy(page, code, sizeof(code));
	fprintf(map, "not an entry\n%p %zx first\r\n%p %zx sec", page, sizeof(code), page,
		sizeof(code));
	fflush(map);
	call(100000, usleep);
	fputs("ond\n", map);
	fclose(map);
	call(200000, usleep);
	return 0;
}
