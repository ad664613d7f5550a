/* 32-bit ARM, A and R profiles, in user mode. The harness's signal handler never returns. */
#include <signal.h>
#include <string.h>

#include "arm.h"
#include "driver.h"

enum { USER_MODE = 0x10, THUMB = 0x20 };

static const struct { const char *name; int model; } models[] = {
	{"arm7tdmi", UC_CPU_ARM_TI925T}, {"arm926", UC_CPU_ARM_926}, {"arm1176", UC_CPU_ARM_1176},
	{"cortex-r4", UC_CPU_ARM_CORTEX_R5F}, {"cortex-r5", UC_CPU_ARM_CORTEX_R5F},
	{"cortex-a7", UC_CPU_ARM_CORTEX_A7}, {"cortex-a8", UC_CPU_ARM_CORTEX_A8},
	{"cortex-a9", UC_CPU_ARM_CORTEX_A9}, {"cortex-a15", UC_CPU_ARM_CORTEX_A15},
};

static int core_register(unsigned number) {
	static const int last[] = {UC_ARM_REG_SP, UC_ARM_REG_LR, UC_ARM_REG_PC};
	return number < 13 ? UC_ARM_REG_R0 + (int)number : last[number - 13];
}

static void start(const char *name) {
	enum { FULL_ACCESS_TO_VFP = 0xf00000, VFP_ENABLED = 1 << 30 };
	unsigned i = 0, count = sizeof models / sizeof *models;
	while (i < count && strcmp(models[i].name, name)) i++;
	if (i == count) fail(name, "there is no such ARM model here");
	check(uc_open(UC_ARCH_ARM, UC_MODE_ARM, &uc));
	check(uc_ctl_set_cpu_model(uc, models[i].model));
	add_hooks();
	set(UC_ARM_REG_C1_C0_2, FULL_ACCESS_TO_VFP);
	set(UC_ARM_REG_FPEXC, VFP_ENABLED);
	set(UC_ARM_REG_CPSR, USER_MODE);
	set(UC_ARM_REG_SP, STACK_TOP - 64);
}

static uint64_t next_instruction(void) { return get(UC_ARM_REG_PC) | !!(get(UC_ARM_REG_CPSR) & THUMB); }

int arm_signal_for(struct event *e) {
	if (e->kind != INTERRUPT) return e->kind == INVALID ? SIGILL : SIGSEGV;
	switch (e->number) {
	case SUPERVISOR_CALL: return 0;
	case PREFETCH_ABORT: return SIGSEGV;
	case DATA_ABORT: return SIGBUS; /* with no MMU, only misalignment causes one */
	case BREAKPOINT: return SIGTRAP;
	}
	return SIGILL;
}

static enum call decode_call(uint64_t arguments[4]) {
	for (unsigned i = 0; i < 4; i++) arguments[i] = get(core_register(i));
	switch (get(UC_ARM_REG_R7)) {
	case SYS_read: return READ;
	case SYS_write: return WRITE;
	case SYS_mmap: return MMAP;
	case SYS_mprotect: return MPROTECT;
	case SYS_rt_sigaction: return SIGACTION;
	case SYS_sigaltstack: return SIGALTSTACK;
	case SYS_setitimer: return SETITIMER;
	case SYS_fork: return FORK;
	case SYS_wait4: return WAIT4;
	case SYS_exit_group: return EXIT;
	case SYS_set_tls: set(UC_ARM_REG_C13_C0_3, arguments[0]); return DONE;
	case SYS_cacheflush: return DONE;
	}
	return UNKNOWN;
}

static void enter_handler(const struct signal *signal) {
	enum { ADDRESS = 3, R0 = 8, CPSR = R0 + 16, CONTEXT_SIZE = 128, INFORMATION_SIZE = 16 };
	uint64_t context = signal->stack_top - CONTEXT_SIZE, information = context - INFORMATION_SIZE;
	for (unsigned i = 0; i < 16; i++) store_word(context, R0 + i, get(core_register(i)));
	store_word(context, CPSR, get(UC_ARM_REG_CPSR));
	store_word(information, ADDRESS, signal->address);
	set(UC_ARM_REG_CPSR, USER_MODE);
	set(UC_ARM_REG_R0, signal->number);
	set(UC_ARM_REG_R1, information);
	set(UC_ARM_REG_R2, context);
	set(UC_ARM_REG_SP, information);
	set(UC_ARM_REG_PC, signal->handler);
}

struct architecture arm_architecture(void) {
	return (struct architecture){4, UC_ARM_REG_R0, start, next_instruction, arm_signal_for, decode_call, enter_handler, NULL};
}
