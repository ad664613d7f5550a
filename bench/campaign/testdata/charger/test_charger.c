/* Sixteen values of each reading, in every combination: 65,536 cases. */
#include <stdio.h>

#include "charger.h"

int main(void)
{
    struct charger charger = {0};
    for (int cell = 0; cell < 16; cell++)
        for (int celsius = 0; celsius < 16; celsius++)
            for (int supply = 0; supply < 16; supply++)
                for (int current = 0; current < 16; current++)
                    printf("%u\n", charger_step(&charger, 2700 + 110 * cell, 150 * current, 5 * celsius - 10, 3500 + 400 * supply));
    return 0;
}
