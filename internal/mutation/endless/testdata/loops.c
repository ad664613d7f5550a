/* One loop for each macro. */
#include <stdint.h>

#if SCANS
static char text[2000000];
#endif
static volatile uint32_t ticks;

void arm_systick_isr(void) { ticks++; }

int main(void)
{
    uint32_t other = 1;
#if COUNTS_DOWN
    for (int i = 0; i < 10; i--) {
    }
#elif STEPS_OVER
    for (uint32_t i = 0; i != 1000001; i += 2) {
    }
#elif MIXES
    for (uint32_t i = 1; i != 0; i++)
        other = other * 33 ^ i;
#elif WIDE
    for (int64_t i = 0; i < 1ll << 40; i++) {
    }
#elif ENDS_LATE
    for (int i = 0; i < 3000000; i++) {
    }
#elif WRAPS
    for (int i = 1; i > 0; i = (uint32_t)i + 1000) {
    }
#elif BY_CHANCE
    for (uint32_t i = 0; other % (1 << 20) != 0; i++)
        other = other * 1664525 + 1013904223;
#elif SCANS
    text[sizeof text - 1] = 1;
    for (char *at = text; *at == 0; at++) {
    }
#elif ACCELERATES
    for (uint64_t sum = 0; sum < 1ull << 40; sum += other)
        other++;
#elif TICKS
    *(volatile uint32_t *)0xe000e014 = 9999;
    *(volatile uint32_t *)0xe000e010 = 7;
    for (uint32_t start = ticks; ticks - start < TICKS;) {
    }
#endif
    return 0;
}
