/* Loops that the compiler turns into vector instructions: blending, a dot product, differences and a filter. */
#include "bench.h"

enum { SIZE = 4096, TAPS = 8 };

static uint8_t front[SIZE], back[SIZE], alpha[SIZE];
static int16_t left[SIZE], right[SIZE];
static float samples[SIZE + TAPS], smoothed[SIZE];

static void blend(void)
{
    for (int i = 0; i < SIZE; i++)
        back[i] = (uint16_t)(front[i] * alpha[i] + back[i] * (uint8_t)~alpha[i]) >> 8;
}

static uint32_t distance(void)
{
    uint32_t sum = 0;
    for (int i = 0; i < SIZE; i++)
        sum += abs(front[i] - back[i]);
    return sum;
}

static uint32_t correlate(int16_t offset)
{
    uint32_t sum = 0;
    for (int i = 0; i < SIZE; i++) {
        int16_t moved = left[i] + offset;
        left[i] = moved > 3000 ? -3000 : moved;
        sum += left[i] * right[i];
    }
    return sum;
}

/* The samples are small integers, so every order of summing gives the same. */
static int32_t smooth(float gain)
{
    int32_t peak = 0;
    for (int i = 0; i < SIZE; i++) {
        float sum = 0;
        for (int tap = 0; tap < TAPS; tap++)
            sum += samples[i + tap] * (tap + gain);
        smoothed[i] = sum;
        peak = (int32_t)sum > peak ? (int32_t)sum : peak;
    }
    return peak;
}

static uint32_t work(int rounds)
{
    uint32_t sum = 0;
    for (int i = 0; i < SIZE; i++) {
        front[i] = next_random(), alpha[i] = next_random();
        left[i] = next_random() % 3000, right[i] = next_random() % 3000;
        samples[i] = next_random() % 256;
    }
    for (int round = 0; round < rounds; round++) {
        front[round % SIZE] += round;
        blend();
        sum = sum * 31 + distance() + correlate(round % 50) + smooth(round % 8) + (int32_t)smoothed[round % SIZE];
    }
    return sum;
}
