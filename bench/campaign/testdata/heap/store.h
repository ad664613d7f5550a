/* A store of records, one to a page, with an index that is an open hash table. */
#include <stdint.h>

struct record {
    uint32_t key, version, sum;
    uint8_t payload[4084];
};

struct store {
    struct record *records;
    uint32_t *index;
    uint32_t capacity, count, probes;
};

int store_open(struct store *store, uint32_t capacity);
int store_put(struct store *store, uint32_t key, const uint8_t *data, uint32_t size);
const struct record *store_get(struct store *store, uint32_t key);
