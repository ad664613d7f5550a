/* Vectorised integers: images are blended, turned to grey, sharpened and compared. */
#include "bench.h"

enum { PIXELS = 4096 };

static uint8_t colour[3 * PIXELS], grey[PIXELS], overlay[PIXELS], alpha[PIXELS], sharp[PIXELS];

static void to_grey(void)
{
    for (int i = 0; i < PIXELS; i++)
        grey[i] = (77 * colour[3 * i] + 150 * colour[3 * i + 1] + 29 * colour[3 * i + 2]) >> 8;
}

static void blend(void)
{
    for (int i = 0; i < PIXELS; i++)
        overlay[i] = (grey[i] * alpha[i] + overlay[i] * (255 - alpha[i]) + 128) >> 8;
}

static void sharpen(void)
{
    for (int i = 1; i < PIXELS - 15; i++) {
        int value = 3 * overlay[i] - overlay[i - 1] - overlay[i + 1];
        sharp[i] = value < 0 ? 0 : value > 255 ? 255 : value;
    }
}

static uint32_t distance(void)
{
    uint32_t sum = 0;
    for (int i = 0; i < PIXELS; i++)
        sum += abs(sharp[i] - grey[i]);
    return sum;
}

static uint32_t work(int rounds)
{
    uint32_t sum = 0;
    for (int i = 0; i < 3 * PIXELS; i++)
        colour[i] = next_random(), alpha[i / 3] = next_random();
    for (int round = 0; round < rounds; round++) {
        colour[next_random() % sizeof colour] = sum;
        to_grey();
        blend();
        sharpen();
        sum = sum * 31 + distance();
    }
    return sum;
}
