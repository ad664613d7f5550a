/* The AArch64 harness, under Linux. A case ends when it meets the zeros that fill the code page, which are
   illegal. The signal's handler does not return: no signal is ever blocked, so it can simply go on with
   run_case's caller. */
#include "layout.h"
#include "aarch64.h"
#define SIGNAL_STACK_SIZE 0x20000 /* a frame has room for the longest vectors of SVE and SME */
#define ACTION_FLAGS 0x48000004   /* SA_NODEFER, SA_ONSTACK, SA_SIGINFO */
#define CONTEXT_X0 184
#define CONTEXT_PC 440
#define CONTEXT_PSTATE 448
#define INFO_ADDRESS 16
#define CODE_START (CODE_PAGE + PAGE_SIZE / 2)
#define CODE_ROOM 64
#define SMALLEST_CACHE_LINE 16

	.globl before, after, code_bytes, code_length, signal_number, ticks, fault_address
	.globl _start, system_call, system_call_ends, start_harness, place_code, run_case

	.bss
	.balign 16
signal_stack: .space SIGNAL_STACK_SIZE
before:	.space STATE_SIZE
after:	.space STATE_SIZE
caller:	.space 112 /* run_case's x19 to x30 and sp; x30 is not 0 while a case runs */
#define CALLER_X30 88
code_bytes: .space 8
fault_address: .space 8
code_length: .space 4
signal_number: .space 4
ticks:	.space 4

	.section .rodata
	.balign 8
stack_description: .quad signal_stack, 0, SIGNAL_STACK_SIZE
action:	.quad on_signal, ACTION_FLAGS, 0, 0

/* kernel NUMBER, A, B, C */
.macro kernel number, a=0, b=0, c=0
	mov x0, \number
	ldr x1, =\a
	ldr x2, =\b
	ldr x3, =\c
	bl system_call
.endm

/* each_vector OPERATION: loads or stores them all, with the state in x0. */
.macro each_vector operation
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	\operation q\n, [x0, VECTORS + 16 * \n]
	.endr
.endm

/* each_kept OPERATION: the same for the registers that a call keeps, with caller in x9. */
.macro each_kept operation
	.irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
	\operation x\n, [x9, 8 * (\n - 19)]
	.endr
.endm

	.text
_start:
	mov x0, sp
	bl probe_main

/* system_call(number, a, b, c, d, e, f) */
system_call:
	mov x8, x0
	mov x0, x1
	mov x1, x2
	mov x2, x3
	mov x3, x4
	mov x4, x5
	mov x5, x6
	tbnz x8, 63, make_older_call
enter_kernel:
	svc 0
system_call_ends:
	ret

make_older_call:
	cmp x8, SYS_open
	b.eq 1f
	mov x0, 17 /* SIGCHLD */
	mov x8, SYS_clone
	b enter_kernel
1:	mov x2, x1
	mov x1, x0
	mov x0, -100 /* AT_FDCWD */
	mov x8, SYS_openat
	b enter_kernel

start_harness:
	mov x15, x30
	kernel SYS_sigaltstack, stack_description
	.irp signal, 4, 5, 7, 8, 11, SIGVTALRM
	mov x4, 8 /* the size of a signal set */
	kernel SYS_rt_sigaction, \signal, action
	.endr
	ret x15

/* copy_bytes moves x2 of them from x1 to x0, and leaves both past their ends. */
copy_bytes:
	cbz x2, 1f
	ldrb w9, [x1], 1
	strb w9, [x0], 1
	sub x2, x2, 1
	b copy_bytes
1:	ret

prologue: /* it loads the two registers that lead to it */
	ldp x0, x1, [x0, REG(0)]

place_code:
	mov x15, x30
	ldr x0, =CODE_START
	ldr w1, prologue
	str w1, [x0, -4]
	.irp offset, 0, 16, 32, 48
	stp xzr, xzr, [x0, \offset]
	.endr
	ldr x1, code_bytes
	ldr w2, code_length
	bl copy_bytes
	ldr x0, =CODE_START - SMALLEST_CACHE_LINE
	add x1, x0, CODE_ROOM
1:	dc cvau, x0
	dsb ish
	ic ivau, x0
	cmp x0, x1
	add x0, x0, SMALLEST_CACHE_LINE
	b.lo 1b
	dsb ish
	isb
	ret x15

run_case:
	adr x9, caller
	each_kept str
	mov x10, sp
	str x10, [x9, CALLER_X30 + 8]
	adr x0, before
	clrex
	each_vector ldr
	ldr w1, [x0, FLOAT_CONTROL]
	msr fpcr, x1
	ldr w1, [x0, FLOAT_STATUS]
	msr fpsr, x1
	ldr x1, [x0, THREAD]
	msr tpidr_el0, x1
	ldr w1, [x0, FLAGS]
	msr nzcv, x1
	ldr x1, [x0, STACK_POINTER]
	mov sp, x1
	.irp n, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
	ldr x\n, [x0, REG(\n)]
	.endr
	ldr x1, =CODE_START - 4
	br x1

on_signal:
	adr x9, caller
	ldr x30, [x9, CALLER_X30]
	cmp w0, SIGVTALRM
	b.ne 1f
	adr x10, ticks
	ldr w11, [x10]
	add w11, w11, 1
	str w11, [x10]
	cbnz x30, 2f
	mov x8, SYS_rt_sigreturn
	b enter_kernel
1:	cbnz x30, 2f
	kernel SYS_exit_group, 3 /* the probe itself has faulted */
2:	ldr x11, [x1, INFO_ADDRESS]
	adr x10, fault_address
	str x11, [x10]

	/* An illegal instruction in the filling is the normal end. */
	ldr x12, [x2, CONTEXT_PC]
	cmp w0, 4
	b.ne 3f
	mov x10, CODE_PAGE >> 12
	cmp x10, x12, lsr 12
	b.ne 3f
	ldr x10, =CODE_START
	sub x10, x12, x10
	ldr w11, code_length
	cmp x10, x11
	csel w0, w0, wzr, lo
3:	adr x10, signal_number
	str w0, [x10]

	adr x0, after
	str x12, [x0, IP]
	.irp n, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30 /* sp follows x30 */
	ldp x10, x11, [x2, CONTEXT_X0 + 8 * \n]
	stp x10, x11, [x0, REG(\n)]
	.endr
	ldr w10, [x2, CONTEXT_PSTATE]
	and w10, w10, 0xf0000000
	str w10, [x0, FLAGS]
	each_vector str /* Linux leaves these to the handler as they were */
	mrs x10, fpcr
	str w10, [x0, FLOAT_CONTROL]
	mrs x10, fpsr
	str w10, [x0, FLOAT_STATUS]
	mrs x10, tpidr_el0
	str x10, [x0, THREAD]
	each_kept ldr
	str xzr, [x9, CALLER_X30]
	ldr x10, [x9, CALLER_X30 + 8]
	mov sp, x10
	ret
	.ltorg
