/* Each function leaves something behind, which test_leftovers.c looks at much later or never. */
#include "leftovers.h"

void fill_unread(int *words, int seed)
{
    for (int i = 0; i < 6; i++)
        words[i] = seed * 3 + i;
}

void fill_read_late(int *words, int seed)
{
    words[0] = seed + 1;
    words[1] = seed - 2;
    words[2] = seed * 5;
    words[3] = seed ^ 9;
}

void fill_text(char *text, int length)
{
    for (int i = 0; i < length; i++)
        text[i] = 'a' + i;
}

void keep(int *word, int value)
{
    *word = value;
}

int with_scratch(int seed)
{
    volatile int scratch[300];
    scratch[0] = seed + 4;
    scratch[1] = seed * 7;
    for (int pause = 0; pause < 5; pause++)
        scratch[2] = pause;
    return seed > 100 ? scratch[1] : 0;
}

void count(struct counts *counts, int value)
{
    if (value > 1000000)
        counts->large++;
    if (value == 5)
        counts->fives += 2;
}
