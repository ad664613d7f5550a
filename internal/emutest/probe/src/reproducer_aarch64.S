#include "harness_aarch64.S"

/* The program: it sets memory up, runs the case once and goes through the checks. x19 walks through the case. */
.macro reserve address, size
	mov x4, MAP_PRIVATE_ZEROS
	mov x5, -1
	mov x6, 0
	kernel SYS_mmap, \address, \size, PROT_RW
	ldr x9, =\address
	cmp x0, x9
	b.ne no_room
.endm

/* fill ADDRESS, SIZE: writable memory with contents made from the seed. */
.macro fill address, size
	reserve \address, \size
	ldr x1, =\address + \size
	bl fill_from_seed
.endm

.macro next register
	ldr \register, [x19], 4
.endm

/* take POINTER: the next x20 bytes, and on to a whole word. */
.macro take pointer
	mov \pointer, x19
	add x19, x19, x20
	add x19, x19, 3
	and x19, x19, -4
.endm

no_room:
	kernel SYS_exit_group, 3

probe_main:
	adr x19, the_case
	next w21 /* the seed */
	reserve CODE_PAGE, PAGE_SIZE
	fill DATA_START, (DATA_END-DATA_START)
	fill LAZY_START, (LAZY_END-LAZY_START)
	fill READ_ONLY_PAGE, PAGE_SIZE
	kernel SYS_mprotect, READ_ONLY_PAGE, PAGE_SIZE, PROT_R
	bl start_harness

	next w20
	adr x9, code_length
	str w20, [x9]
	take x0
	adr x9, code_bytes
	str x0, [x9]
next_setting: /* each setting: length, address, bytes */
	next w20
	cbz w20, 1f
	next w0
	take x1
	mov x2, x20
	bl copy_bytes
	b next_setting
1:	adr x0, after
	adr x1, before
	mov x2, STATE_SIZE
	bl copy_bytes
	bl place_code
	kernel SYS_mprotect, CODE_PAGE, PAGE_SIZE, PROT_RX
	bl run_case

next_check: /* each check: length, address, the reference's bytes, the mask; a message and its length */
	next w20
	cbnz w20, 1f
	kernel SYS_exit_group, 0
1:	next w0
	take x1
	take x2
	mov w3, 0
2:	ldrb w9, [x0], 1
	ldrb w10, [x1], 1
	ldrb w11, [x2], 1
	eor w9, w9, w10
	and w9, w9, w11
	orr w3, w3, w9
	subs w20, w20, 1
	b.ne 2b
	next w20
	take x2
	cbz w3, next_check
	mov x0, SYS_write
	mov x1, 1
	mov x3, x20
	bl system_call
	kernel SYS_exit_group, 1

fill_from_seed: /* from x0 up to x1 */
	ldr w9, =0x9e3779b1
1:	mul w10, w0, w9
	eor w10, w10, w10, lsr 15
	mul w10, w10, w21
	eor w10, w10, w10, lsr 13
	str w10, [x0], 4
	cmp x0, x1
	b.lo 1b
	ret
