/* Short tests with long stretches between them. An argument adds looks at the clock, a timer or a child. */
#include <stdio.h>
#include <string.h>
#ifdef __linux__
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#endif

#include "leftovers.h"

static int unread[6], late[4], overwritten[4], half_overwritten[4], for_child[4], kept;
static char text[8], copied[8];
static struct counts counts;
static const char *mode = "";

static void other_tests(void)
{
    for (volatile int i = 0; i < 100000; i++) {
    }
}

static long now(void)
{
#ifdef __linux__
    struct timespec time;
    if (strcmp(mode, "clock") == 0 || strcmp(mode, "timer") == 0)
        return clock_gettime(CLOCK_MONOTONIC, &time), time.tv_nsec;
#endif
    return 0;
}

int main(int argc, char **argv)
{
    mode = argc > 1 ? argv[1] : "";
    long start = now();
    fill_unread(unread, 11);
    fill_read_late(late, 12);
    fill_read_late(overwritten, 13);
    fill_read_late(half_overwritten, 14);
    fill_read_late(for_child, 15);
    fill_text(text, 6);
    keep(&kept, 3);
#ifdef __linux__
    if (strcmp(mode, "timer") == 0)
        alarm(100);
#endif
    int sum = with_scratch(7);
    other_tests();
    memset(overwritten, 0, sizeof overwritten);
    *(char *)&half_overwritten[1] = 1;
    memcpy(copied, text + 4, 2);
    long middle = now();
    other_tests();
    for (int i = 0; i < 2000; i++) {
        count(&counts, i);
        for (volatile int pause = 0; pause < 50; pause++) {
        }
    }
    other_tests();
    keep(&kept, 3);
#ifdef __linux__
    if (strcmp(mode, "fork") == 0 && fork() == 0) {
        other_tests();
        _exit(for_child[3]);
    }
    other_tests();
    int status = 0;
    if (wait(&status) > 0)
        sum += status;
    sum += write(1, text, 2);
#endif
    other_tests();
    sum += late[0] + overwritten[2] + half_overwritten[1] + copied[1] + counts.large + kept;
    other_tests();
    long end = now();
    other_tests();
    printf("%d\n", sum);
    /* So that a mutant's verdict hangs on its own time, to the instruction. */
    return (end - middle) % 7 * 7 + (end - start) % 7;
}
