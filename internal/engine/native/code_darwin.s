#include "textflag.h"

TEXT writeProtect<>(SB), NOSPLIT, $0-0
	JMP libc_pthread_jit_write_protect_np(SB)
GLOBL ·writeProtectAddress(SB), RODATA, $8
DATA ·writeProtectAddress(SB)/8, $writeProtect<>(SB)

TEXT invalidateCache<>(SB), NOSPLIT, $0-0
	JMP libc_sys_icache_invalidate(SB)
GLOBL ·invalidateCacheAddress(SB), RODATA, $8
DATA ·invalidateCacheAddress(SB)/8, $invalidateCache<>(SB)
