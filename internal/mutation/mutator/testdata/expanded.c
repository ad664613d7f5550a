#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) unsigned next(unsigned head, unsigned size) { return head % size; }
__attribute__((noinline)) void unknown(double *reading) { *reading = NAN; }
__attribute__((noinline)) void lowest(long long *limit) { *limit = LLONG_MIN; }
int size_of(int error) { return abs(error); }

int main(int count, char **arguments)
{
    double reading;
    long long limit;
    unknown(&reading), lowest(&limit);
    printf("%u\n", next(count + 22, count + 4));
}
