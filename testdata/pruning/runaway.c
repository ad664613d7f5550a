/* Loops that mutants make long. Some then never end, and others end late, each for another reason. */
#include <stdint.h>

unsigned count_up(int from, int to, int step)
{
    unsigned passes = 0;
    for (int i = from; i != to; i += step)
        passes++;
    return passes;
}

unsigned count_down(unsigned left)
{
    unsigned mixed = 1;
    while (left-- > 0)
        mixed = mixed * 33 + 7;
    return mixed;
}

unsigned narrow(uint16_t first, uint16_t last)
{
    unsigned passes = 0;
    for (uint16_t i = first; i != last; i++)
        for (int inner = 0; inner < 9; inner++)
            passes += 2;
    return passes;
}

unsigned wide(int64_t from, int64_t to)
{
    unsigned passes = 0;
    for (int64_t i = from; i < to; i += 1 << 12)
        passes++;
    return passes;
}

unsigned by_high_bits(unsigned at)
{
    while ((at >> 19) % 8 != 3)
        at += 1;
    return at;
}

unsigned until_overflow(int at)
{
    unsigned passes = 0;
    for (; at > 0; at = (unsigned)at + 4099)
        passes++;
    return passes;
}

unsigned by_chance(unsigned state, unsigned wanted)
{
    unsigned passes = 0;
    for (; (state & 0x3ffff) != wanted; passes++)
        state = state * 1664525 + 1013904223;
    return passes;
}

float grow(float amount, int years)
{
    for (int year = 0; year < years; year++)
        amount = amount * 1.0001f + 1;
    return amount;
}
