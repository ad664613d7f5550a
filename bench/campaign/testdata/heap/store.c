#include "store.h"

#include <stdlib.h>
#include <string.h>

int store_open(struct store *store, uint32_t capacity)
{
    store->records = calloc(capacity, sizeof *store->records);
    store->index = calloc(2 * capacity, sizeof *store->index);
    store->capacity = capacity;
    store->count = store->probes = 0;
    return store->records != NULL && store->index != NULL;
}

static uint32_t *entry_for(struct store *store, uint32_t key)
{
    uint32_t size = 2 * store->capacity, at = (key * 2654435761u >> 7) % size;
    while (store->index[at] != 0 && store->records[store->index[at] - 1].key != key) {
        store->probes++;
        if (++at == size)
            at = 0;
    }
    return &store->index[at];
}

int store_put(struct store *store, uint32_t key, const uint8_t *data, uint32_t size)
{
    uint32_t *entry = entry_for(store, key);
    if (size > sizeof store->records->payload || (*entry == 0 && store->count == store->capacity))
        return 0;
    if (*entry == 0)
        *entry = ++store->count;
    struct record *record = &store->records[*entry - 1];
    record->key = key;
    record->version++;
    record->sum = 0;
    for (uint32_t i = 0; i < size; i++)
        record->sum = record->sum * 33 + data[i];
    memcpy(record->payload, data, size);
    return 1;
}

const struct record *store_get(struct store *store, uint32_t key)
{
    uint32_t entry = *entry_for(store, key);
    return entry == 0 ? NULL : &store->records[entry - 1];
}
