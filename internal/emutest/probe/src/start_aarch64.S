/* What probe.c needs from an architecture: the harness, an entry point and system calls. */
#include "harness_aarch64.S"

	.globl memcpy /* which the compiler calls for initialisers */
memcpy:
	mov x15, x30
	mov x14, x0
	bl copy_bytes
	mov x0, x14
	ret x15
