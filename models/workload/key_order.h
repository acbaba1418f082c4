/* The documents in the order of their shard keys, which a hot spot needs. Of a large collection it
 * holds an even sample. Zeroed, it is empty. */
#pragma once

#include "models/documents/shard_key.h"

struct key_order {
    int64_t population; /* the documents that it was made from */
    size_t count;
    int64_t *documents;
    shardsim_key *keys;
    bool rises; /* that is the order of their numbers, which then places the others too */
};

/* Does nothing if it already describes this population with that many. */
void key_order_update(struct key_order *order, const struct shard_key *key, int64_t population,
                      size_t count_max);
void key_order_finish(struct key_order *order);
