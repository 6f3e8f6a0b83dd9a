/* An i386 program without libc. In x86-64's table its calls would be writev, sync and write. */
enum {
	EXIT = 1,
	GETPID = 20,
	NANOSLEEP = 162,
};

static inline long call(long number, const void *first)
{
	__asm__ volatile("int $0x80" : "+a"(number) : "b"(first), "c"(0) : "memory");
	return number;
}

__attribute__((noinline)) void doze(void)
{
	static const int length[2] = { 0, 30000000 };

	call(NANOSLEEP, length);
}

void begin(void)
{
	call(GETPID, 0);
	doze();
	call(EXIT, 0);
}
