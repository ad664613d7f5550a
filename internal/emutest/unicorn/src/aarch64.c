/* AArch64, at exception level 0. The harness's signal handler never returns. */
#include <string.h>

#include "aarch64.h"
#include "driver.h"

static int general_register(unsigned number) {
	static const int last[] = {UC_ARM64_REG_X29, UC_ARM64_REG_X30, UC_ARM64_REG_SP, UC_ARM64_REG_PC};
	return number < 29 ? UC_ARM64_REG_X0 + (int)number : last[number - 29];
}

static void set_system_register(unsigned op1, unsigned crn, unsigned crm, unsigned op2, uint64_t value) {
	check(uc_reg_write(uc, UC_ARM64_REG_CP_REG, &(uc_arm64_cp_reg){crn, crm, 3, op1, op2, value}));
}

/* leave_privilege runs the one instruction that can, with the rights that Linux gives to a program. */
static void leave_privilege(void) {
	enum { PLACE = STACK_TOP, PLACE_SIZE = 0x1000, READ_AND_EXECUTE = 5 };
	enum { LOWER_LEVELS_ARE_64_BIT = 1 << 10, NOT_SECURE = 1, FULL_ACCESS_TO_FLOATS = 3 << 20 };
	enum { MAY_ZERO = 1 << 14, MAY_READ_CACHE_TYPE = 1 << 15, MAY_WAIT = 5 << 16, MAY_CLEAN = 1 << 26 };
	static const uint32_t code[] = {0xd69f03e0, 0xd4000001}; /* eret; svc 0 */
	memcpy(guest(PLACE), code, sizeof code);
	protect(PLACE, PLACE_SIZE, READ_AND_EXECUTE);
	set_system_register(6, 1, 1, 0, LOWER_LEVELS_ARE_64_BIT | NOT_SECURE);                 /* SCR_EL3 */
	set_system_register(4, 1, 1, 0, 1u << 31);                                             /* HCR_EL2: EL1 is 64-bit */
	set_system_register(0, 1, 0, 0, MAY_ZERO | MAY_READ_CACHE_TYPE | MAY_WAIT | MAY_CLEAN); /* SCTLR_EL1 */
	set_system_register(0, 1, 0, 2, FULL_ACCESS_TO_FLOATS);                                /* CPACR_EL1 */
	set_system_register(0, 4, 0, 0, 0);                                                    /* SPSR_EL1 */
	set_system_register(0, 4, 0, 1, PLACE + 4);                                            /* ELR_EL1 */
	check(uc_emu_start(uc, PLACE, 0, 0, 0));
	if (event.kind != INTERRUPT || event.number != SUPERVISOR_CALL) fail("Unicorn", "it does not go to exception level 0");
	protect(PLACE, PLACE_SIZE, 0);
}

/* No other model of Unicorn's has the extensions of ARMv8.2. */
static void start(const char *) {
	check(uc_open(UC_ARCH_ARM64, UC_MODE_ARM, &uc));
	check(uc_ctl_set_cpu_model(uc, UC_CPU_ARM64_MAX));
	add_hooks();
	leave_privilege();
	set(UC_ARM64_REG_SP, STACK_TOP - 64);
}

static uint64_t next_instruction(void) { return get(UC_ARM64_REG_PC); }

static enum call decode_call(uint64_t arguments[4]) {
	for (unsigned i = 0; i < 4; i++) arguments[i] = get(general_register(i));
	switch (get(UC_ARM64_REG_X8)) {
	case SYS_read: return READ;
	case SYS_write: return WRITE;
	case SYS_mmap: return MMAP;
	case SYS_mprotect: return MPROTECT;
	case SYS_rt_sigaction: return SIGACTION;
	case SYS_sigaltstack: return SIGALTSTACK;
	case SYS_setitimer: return SETITIMER;
	case SYS_clone: return FORK;
	case SYS_wait4: return WAIT4;
	case SYS_exit_group: return EXIT;
	}
	return UNKNOWN;
}

static void enter_handler(const struct signal *signal) {
	enum { ADDRESS = 2, X0 = 23, PSTATE = X0 + 33, CONTEXT_SIZE = 512, INFORMATION_SIZE = 32 };
	uint64_t context = signal->stack_top - CONTEXT_SIZE, information = context - INFORMATION_SIZE;
	for (unsigned i = 0; i < 33; i++) store_word(context, X0 + i, get(general_register(i)));
	store_word(context, PSTATE, get(UC_ARM64_REG_NZCV));
	store_word(information, ADDRESS, signal->address);
	set(UC_ARM64_REG_X0, signal->number);
	set(UC_ARM64_REG_X1, information);
	set(UC_ARM64_REG_X2, context);
	set(UC_ARM64_REG_SP, information);
	set(UC_ARM64_REG_PC, signal->handler);
}

struct architecture aarch64_architecture(void) {
	return (struct architecture){8, UC_ARM64_REG_X0, start, next_instruction, arm_signal_for, decode_call, enter_handler, NULL};
}
