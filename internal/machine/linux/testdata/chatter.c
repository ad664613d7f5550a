/* Makes many small writes by one instruction: to both streams, from bad memory, to a closed descriptor and under a timer. */
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

static volatile int ticks;
static void tick(int number) { ticks++; }

int main(void)
{
    long sum = 0;
    signal(SIGALRM, tick);
    for (int i = 0; i < 3000; i++) {
        char line[40];
        int size = sprintf(line, "%d %ld %d\n", i, sum, ticks);
        sum += syscall(SYS_write, i % 7 == 0 ? 2 : i % 11 == 0 ? 9 : 1, i % 13 == 0 ? NULL : line, size);
        sum += syscall(SYS_lseek, 1, line, size);
        if (i == 2500)
            setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
    }
    return ticks == 0;
}
