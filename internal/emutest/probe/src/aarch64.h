/* Offsets in the state of an AArch64 case. internal/emutest/aarch64/state.go is the original. */
#define IP 0
#define REG(number) (8 + 8 * (number))
#define STACK_POINTER REG(31)
#define FLAGS 264
#define FLOAT_CONTROL 268
#define FLOAT_STATUS 272
#define THREAD 280
#define VECTORS 288
#define STATE_SIZE 800

#define AUDIT_ARCH 0xc00000b7
#include "linux_generic.h"
#define SYS_wait4 260
