#include "show.h"
#include <sys/auxv.h>

enum { PAGE = 4096, RW = PROT_READ | PROT_WRITE, ANON = MAP_PRIVATE | MAP_ANONYMOUS };

static void shared(void) {
	char text[8] = "";
	int *counter = mmap(NULL, PAGE, RW, MAP_SHARED | MAP_ANONYMOUS, -1, 0), private = 1;
	IN_CHILD((*counter = 7, private = 7));
	SAY("shared %d, private %d\n", *counter, private);

	int fd = open("mapped", O_RDWR | O_CREAT, 0600);
	write(fd, "abcdef", 6);
	char *view = mmap(NULL, PAGE, RW, MAP_SHARED, fd, 0), *copy = mmap(NULL, PAGE, RW, MAP_PRIVATE, fd, 0);
	copy[0] = 'C';
	view[1] = 'V';
	pwrite(fd, "W", 1, 2);
	pread(fd, text, 7, 0);
	SAY("view %s, copy %s, file %s\n", view, copy, text);
	SHOW(mmap(NULL, PAGE, RW, MAP_SHARED, open("mapped", O_RDONLY), 0));
}

#ifdef __aarch64__
enum { RETURN = 0xd65f03c0, SET_RESULT = 0x52800000, VALUE_SHIFT = 5 };
#else
enum { RETURN = 0xe12fff1e, SET_RESULT = 0xe3a00000, VALUE_SHIFT = 0 };
#endif

static void generated_code(void) {
	uint32_t *code = mmap(NULL, PAGE, RW, ANON, -1, 0);
	code[1] = RETURN;
	IN_CHILD(((int (*)(void))code)());
	mprotect(code, PAGE, RW | PROT_EXEC);
	for (int i = 1; i < 3; i++) {
		code[0] = SET_RESULT | i << VALUE_SHIFT;
		__builtin___clear_cache((char *)code, (char *)(code + 2));
		SHOW(((int (*)(void))code)());
	}
}

int main(int argc, char **argv) {
	SAY("hwcap %lx, platform %s\n", getauxval(AT_HWCAP), (char *)getauxval(AT_PLATFORM));
	char *p = mmap(NULL, 4 * PAGE, RW, ANON, -1, 0);
#ifdef __aarch64__
	SAY("upper bits: stack %d, mmap %d, big block %d\n", (uintptr_t)&p >> 32 != 0, (uintptr_t)p >> 32 != 0, (uintptr_t)malloc(1 << 20) >> 32 != 0);
	IN_CHILD(*(volatile char *)(uintptr_t)(uint32_t)(uintptr_t)p = 1);
	IN_CHILD(*(volatile char *)((uintptr_t)p | 1UL << 47) = 1);
	IN_CHILD(*(volatile char *)((uintptr_t)p | 0x5aUL << 56) = 1);
#else
	SAY("main %p, stack %p, argv %p, break %p\n", main, &p, argv[0], sbrk(0));
	if (getauxval(AT_BASE) == 0) /* the host's ld.so.cache moves the rest under qemu-arm */
		SAY("mmap %p, big block %p\n", p, malloc(1 << 20));
#endif
	memset(p, 1, 4 * PAGE);
	SHOW(munmap(p + PAGE, PAGE));
	SHOW(mprotect(p + 2 * PAGE, PAGE, PROT_READ));
	SHOW(munmap(p + 1, PAGE));
	SHOW(mmap(NULL, 0, RW, ANON, -1, 0));
	SHOW(mmap(NULL, -PAGE, RW, ANON, -1, 0));
	SHOW(mmap(NULL, PAGE, RW, MAP_PRIVATE, 99, 0));
	IN_CHILD(p[PAGE] = 0);
	IN_CHILD(p[2 * PAGE] = 0);
	IN_CHILD(_exit(p[2 * PAGE]));
	IN_CHILD(*(volatile char *)main = 0);
	SHOW((madvise(p, PAGE, MADV_DONTNEED), p[0]));
	p = mremap(p + 3 * PAGE, PAGE, 300 * PAGE, MREMAP_MAYMOVE);
	SHOW(p[PAGE - 1] * 2 + p[299 * PAGE]);

	char *grown = NULL;
	for (int size = 1; size < 400; size++)
		(grown = realloc(grown, size * 5000))[size * 5000 - 1] = size;
	SHOW(grown[100 * 5000 - 1]);
	p = sbrk(3 * PAGE);
	p[2 * PAGE] = 1;
	sbrk(-3 * PAGE);
	sbrk(3 * PAGE);
	SHOW(p[2 * PAGE]);
	shared();
	generated_code();
}
