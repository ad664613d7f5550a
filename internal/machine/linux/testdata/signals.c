#include "show.h"
#include <poll.h>
#include <setjmp.h>
#include <ucontext.h>

static sigjmp_buf escape;
static volatile int calls;
static char other_stack[32768];

static void on(int signal, void (*handler)(int, siginfo_t *, void *), int flags) {
	sigaction(signal, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags}, NULL);
}

static int is_blocked(int signal) {
	sigset_t set;
	sigprocmask(SIG_BLOCK, NULL, &set);
	return sigismember(&set, signal);
}

static void block(int how, int signal) {
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, signal);
	sigprocmask(how, &set, NULL);
}

static void tell(int signal, siginfo_t *info, void *context) {
	SAY("signal %d, code %d, value %d, blocked %d\n", signal, info->si_code, info->si_code == SI_QUEUE ? info->si_int : 0, is_blocked(signal));
}

static void jump_out(int signal, siginfo_t *info, void *context) {
	char here;
	int switched = &here > other_stack && &here < other_stack + sizeof other_stack;
	SAY("signal %d, code %d, address %p, on the other stack %d\n", signal, info->si_code,
	    signal == SIGSEGV && !switched ? info->si_addr : NULL, switched);
	siglongjmp(escape, 1);
}

static void skip_and_answer(int signal, siginfo_t *info, void *context) {
	mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;
#ifdef __aarch64__
#define BREAKPOINT "brk 1"
#define RESULT "x0"
	registers->pc += 4;
	registers->regs[0] = 42;
#else
#define BREAKPOINT "bkpt 1"
#define RESULT "r0"
	registers->arm_pc += registers->arm_cpsr & 0x20 ? 2 : 4;
	registers->arm_r0 = 42;
#endif
}

#if __ARM_ARCH >= 6 && !defined __aarch64__
static void note_byte_order(int signal, siginfo_t *info, void *context) {
	skip_and_answer(signal, info, context);
	calls = ((ucontext_t *)context)->uc_mcontext.arm_cpsr >> 9 & 1;
}

/* A handler runs little-endian, and the interrupted code goes on as it was. */
static void byte_order(void) {
	unsigned word = 0x11223344, loaded;
	on(SIGILL, note_byte_order, 0);
	__asm__ volatile("setend be; udf 7; ldr %0, [%1]; setend le" : "=r"(loaded) : "r"(&word) : "r0", "memory");
	SAY("big-endian in the frame %d, and after it %#x\n", calls, loaded);
}
#else
static void byte_order(void) {}
#endif

static void count(int signal) { calls++; }

static void clobber(int signal) {
	static volatile double x = 1.5;
	x = x * x / (x + 0.25) + 1;
	calls++;
}

static int recurse(int depth) {
	volatile char frame[1000] = {depth};
	return recurse(depth + 1) + frame[1];
}

static double series(void) {
	double sum = 0;
	for (int i = 1; i < 2000; i++)
		sum += (i & 1 ? 1.0 : -1.0) / i;
	return sum;
}

static void faults(void) {
	on(SIGSEGV, jump_out, 0);
	on(SIGFPE, jump_out, 0);
	if (!sigsetjmp(escape, 1))
		*(volatile int *)0x124 = 1;
	if (!sigsetjmp(escape, 1))
		SHOW(sysconf(_SC_PAGESIZE) / calls + 1LL / calls);
	SHOW(sigaltstack(&(stack_t){other_stack, 0, 100}, NULL));
	SHOW(sigaltstack(&(stack_t){other_stack, 0, sizeof other_stack}, NULL));
	on(SIGSEGV, jump_out, SA_ONSTACK);
	if (!sigsetjmp(escape, 1))
		recurse(0);
	on(SIGSEGV, jump_out, 0);
	IN_CHILD(recurse(0));
	IN_CHILD((block(SIG_BLOCK, SIGSEGV), *(volatile int *)4 = 1));
	IN_CHILD((signal(SIGSEGV, SIG_IGN), *(volatile int *)4 = 1));
	IN_CHILD(abort());
	IN_CHILD(__builtin_trap());
	IN_CHILD(__asm__(BREAKPOINT));

	on(SIGILL, skip_and_answer, 0);
	register int answer __asm__(RESULT) = 0;
	__asm__ volatile("udf 7" : "+r"(answer));
	int copy = answer;
	SHOW(copy);
}

static void masks(void) {
	sigset_t set;
	on(SIGUSR1, tell, 0);
	on(SIGUSR2, tell, SA_NODEFER | SA_RESETHAND);
	on(SIGRTMIN + 1, tell, 0);
	raise(SIGUSR2);
	IN_CHILD(raise(SIGUSR2));
	block(SIG_BLOCK, SIGUSR1);
	kill(getpid(), SIGUSR1);
	SHOW((sigpending(&set), sigismember(&set, SIGUSR1)));
	sigemptyset(&set);
	SHOW(sigsuspend(&set));
	SHOW(is_blocked(SIGUSR1));
	raise(SIGUSR1);
	sigaddset(&set, SIGUSR1);
	SHOW(sigtimedwait(&set, NULL, &(struct timespec){0, 1000}));
	SHOW(sigtimedwait(&set, NULL, &(struct timespec){0, 1000}));
	SHOW(sigaction(SIGKILL, &(struct sigaction){0}, NULL));
	SHOW(kill(getpid(), 65));
}

static void timers(void) {
	int p[2];
	char byte;
	struct itimerval often = {{0, 500}, {0, 500}}, off = {0}, old;
	struct timespec left;
	double expected = series();
	int wrong = 0;
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = clobber}, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	for (calls = 0; calls < 8;)
		wrong += series() != expected;
	pipe(p);
	long got = read(p[0], &byte, 1), error = errno, slept = nanosleep(&(struct timespec){100, 0}, &left), paused = pause();
	setitimer(ITIMER_REAL, &off, &old);
	SAY("%d wrong, read %ld (%ld), slept %ld, %d left, paused %ld, interval %d\n", wrong, got, error, slept, left.tv_sec > 50, paused, (int)old.it_interval.tv_usec);

	sigaction(SIGALRM, &(struct sigaction){.sa_handler = count, .sa_flags = SA_RESTART}, NULL);
	if (fork() == 0)
		_exit(usleep(20000) + write(p[1], "r", 1));
	setitimer(ITIMER_REAL, &often, NULL);
	got = read(p[0], &byte, 1);
	setitimer(ITIMER_REAL, &off, NULL);
	SHOW(got);
	wait(NULL);
	IN_CHILD((signal(SIGALRM, SIG_DFL), ualarm(1000, 0), pause()));

	timer_t timer;
	sigset_t set;
	siginfo_t info;
	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	SHOW(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGUSR1, .sigev_value.sival_int = 9}, &timer));
	SHOW(timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1000000}}, NULL));
	SHOW((sigwaitinfo(&set, &info), info.si_code * 100 + info.si_int));
	SHOW(timer_delete(timer));
}

int main(void) {
	faults();
	byte_order();
	masks();
	timers();
}
