#include "models/workload/key_order.h"

#include "base/numbers.h"
#include "models/documents/key_sort.h"
#include "sim/random.h"

#include <stdlib.h>

static struct key_order allocate(int64_t population, size_t count)
{
    return (struct key_order){population, count, memory_allocate(count, sizeof(int64_t)),
                              memory_allocate(count, sizeof(shardsim_key)), .rises = true};
}

void key_order_update(struct key_order *order, const struct shard_key *key, int64_t population,
                      size_t count_max)
{
    int64_t count = min64(population, (int64_t)count_max);
    if (order->population == population && order->count >= (size_t)count) {
        return;
    }
    struct key_order made = allocate(population, (size_t)count);
    /* One from each stretch, at random, as a fixed stride could fall in step with a field. */
    for (int64_t i = 0; i < count; i++) {
        int64_t first = i * population / count;
        int64_t width = (i + 1) * population / count - first;
        made.documents[i] = first + (int64_t)random_below(random_mix((uint64_t)i), (uint64_t)width);
    }
    shard_key_of_documents(key, made.documents, made.count, made.keys);
    keys_sort(made.keys, made.documents, made.count, key->bits);
    for (int64_t i = 1; i < count && made.rises; i++) {
        made.rises = made.documents[i - 1] < made.documents[i];
    }
    key_order_finish(order);
    *order = made;
}

void key_order_finish(struct key_order *order)
{
    free(order->documents);
    free(order->keys);
}
