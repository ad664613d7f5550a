/* Offsets in the state of an RV32 case. internal/emutest/rv32/state.go is the original. */
#define IP 0 /* in the place of x0, as in a signal's context */
#define REG(number) (4 * (number))
#define STACK_POINTER REG(2)
#define FCSR 128
#define UNITS 132 /* what the harness may use */
#define FLOATS 144
#define STATE_SIZE 272

#define UNIT_ATOMIC 1
#define UNIT_FLOAT 2

#define AUDIT_ARCH 0x400000f3
#include "linux_generic.h"
#define SYS_waitid 95
#define SYS_cacheflush 259
#define SYS_wait4 -3 /* system_call makes it from waitid */
