/* Vectorised floating point: products of matrices, with limits and conversions. */
#include "bench.h"

enum { SIZE = 32 };

static float left[SIZE][SIZE], right[SIZE][SIZE], product[SIZE][SIZE];

static uint32_t work(int rounds)
{
    uint32_t sum = 0;
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j < SIZE; j++)
            left[i][j] = next_random() % 1000 / 999.0f, right[i][j] = next_random() % 1000 / 999.0f - 0.5f;
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < SIZE; i++)
            for (int k = 0; k < SIZE; k++)
                for (int j = 0; j < SIZE; j++)
                    product[i][j] += left[i][k] * right[k][j];
        for (int i = 0; i < SIZE; i++)
            for (int j = 0; j < SIZE; j++) {
                float value = product[i][j];
                left[i][j] = value > 1 ? 1 : value < -1 ? -1 : value;
                product[i][j] = value * 0.25f;
                sum += (int32_t)(value * 1000);
            }
    }
    return sum;
}
