#include <stdint.h>
#include <stdio.h>

unsigned count_up(int, int, int), count_down(unsigned), narrow(uint16_t, uint16_t), wide(int64_t, int64_t);
unsigned by_high_bits(unsigned), until_overflow(int), by_chance(unsigned, unsigned);
float grow(float, int);

/* The first loop gives the mutants a budget in which the late ends come. */
int main(void)
{
    for (volatile int i = 0; i < 600000; i++) {
    }
    unsigned sum = count_up(0, 12, 3) + count_up(-1000000000, -999990000, 10000) + count_down(5) + narrow(7, 9);
    sum += wide(0xffff0000, 0x100010000) + by_high_bits((3 << 19) - 4) + until_overflow(0x7ffff000) + by_chance(0, 1013904223 & 0x3ffff);
    printf("%u %d\n", sum, (int)grow(100, 3));
    return 0;
}
