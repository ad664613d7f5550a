/* Fills a store of as many MiB as the argument says, rewrites it twice, and prints a digest after each round. */
#include <stdio.h>
#include <stdlib.h>

#include "store.h"

int main(int argc, char **argv)
{
    struct store store;
    uint32_t count = (argc > 1 ? atoi(argv[1]) : 1) * 256;
    if (!store_open(&store, count))
        return 1;
    for (uint32_t round = 0; round < 3; round++) {
        uint32_t digest = 0;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t data[8] = {i, round, i * round};
            digest += store_put(&store, i * 13 + 5, (const uint8_t *)data, sizeof data);
        }
        for (uint32_t i = 0; i < count; i++) {
            const struct record *record = store_get(&store, i * 13 + 5);
            digest = digest * 31 + record->sum + record->version + record->payload[0];
        }
        printf("%08x %d\n", (unsigned)digest, store_get(&store, 4) == NULL);
        fflush(stdout);
    }
    return 0;
}
