/* What driver.c, which stands in for Linux, needs of an architecture. */
#include <stdint.h>
#include <unicorn/unicorn.h>

enum { STACK_TOP = 0x7f000000, STACK_SIZE = 0x10000 };

enum call { UNKNOWN, READ, WRITE, MMAP, MPROTECT, SIGACTION, SIGRETURN, SIGALTSTACK, SETITIMER, FORK, WAIT4, EXIT, DONE };

/* Why Unicorn last stopped. */
struct event {
	enum { NOTHING, INTERRUPT, SYSTEM_CALL, INVALID, BAD_ACCESS, BAD_FETCH, TICK } kind;
	uint32_t number;              /* of the interrupt */
	uint64_t address;             /* that could not be accessed */
	uint64_t instruction, length; /* the last that began in the code page */
};

struct signal { int number; uint64_t address, handler, restorer, stack_top; };

struct architecture {
	unsigned word_size;
	int result_register;
	void (*start)(const char *model);                     /* opens uc, in user mode */
	uint64_t (*next_instruction)(void);                   /* as uc_emu_start wants it */
	int (*signal_for)(struct event *event);               /* 0 for a system call; leaves the PC as Linux reports it */
	enum call (*decode_call)(uint64_t arguments[4]);
	void (*enter_handler)(const struct signal *signal);
	void (*leave_handler)(uint64_t stack_top);
};

struct architecture x86_architecture(unsigned word_size), arm_architecture(void), aarch64_architecture(void);
int arm_signal_for(struct event *event);
enum { SUPERVISOR_CALL = 2, PREFETCH_ABORT, DATA_ABORT, BREAKPOINT = 7 }; /* Unicorn's interrupts on both kinds of ARM */

extern uc_engine *uc;
extern struct event event;

void check(uc_err error);
__attribute__((noreturn)) void fail(const char *what, const char *why);
void add_hooks(void), on_system_call(uc_engine *, void *);
uint64_t get(int reg), load_word(uint64_t address, unsigned index);
void set(int reg, uint64_t value), store_word(uint64_t address, unsigned index, uint64_t value);
void protect(uint64_t address, uint64_t length, unsigned protection);
uint8_t *guest(uint64_t address);
