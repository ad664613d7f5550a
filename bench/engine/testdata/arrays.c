/* Vectorised words: sums, masks, extremes and a dot product. QEMU compiles most of these itself. */
#include "bench.h"

enum { LENGTH = 2048 };

static int32_t first[LENGTH], second[LENGTH], third[LENGTH];
static int16_t samples[LENGTH], weights[LENGTH];

static uint32_t work(int rounds)
{
    uint32_t sum = 0;
    for (int i = 0; i < LENGTH; i++) {
        first[i] = next_random(), second[i] = next_random();
        samples[i] = next_random() % 1024, weights[i] = next_random() % 512;
    }
    for (int round = 0; round < rounds; round++) {
        int32_t most = 0, product = 0;
        samples[round % LENGTH] = sum % 1024;
        for (int i = 0; i < LENGTH; i++)
            third[i] = first[i] + second[i];
        for (int i = 0; i < LENGTH; i++)
            first[i] = (third[i] >> 3 ^ second[i]) & 0xffffff;
        for (int i = 0; i < LENGTH; i++)
            second[i] = first[i] > second[i] ? first[i] - round : second[i] - 1;
        for (int i = 0; i < LENGTH; i++)
            most = third[i] > most ? third[i] : most;
        for (int i = 0; i < LENGTH; i++)
            product += samples[i] * weights[i];
        sum = sum * 31 + most + product;
    }
    return sum;
}
