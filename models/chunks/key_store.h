/* What all the key sets of a collection share. An entry is a key with its document's weight, less
 * one, in the lowest `weight_bits`. The weight is the size in units that fit those bits. */
#pragma once

#include "models/chunks/bag.h"
#include "sim/random.h"

struct key_store {
    struct bag_pool pool;
    int weight_bits;
    int64_t entries;     /* kept; once there are summaries, added since the last were made */
    int64_t bucket_size; /* the documents that a summary lumps together; 0 while all is exact */
    bool surveyed;       /* some buckets were made whole, and not counted from keys */
    struct random random;
};

enum { DOCUMENT_SIZE_BITS = 25 };

/* `sized` is for documents that differ in size. */
static inline struct key_store key_store_create(int key_bits, bool sized, struct random random)
{
    int weight_bits = sized ? (int)min64(DOCUMENT_SIZE_BITS, 127 - key_bits) : 0;
    return (struct key_store){
        .pool.wide = key_bits + weight_bits > 64, .weight_bits = weight_bits, .random = random};
}

static inline void key_store_finish(struct key_store *store)
{
    bag_pool_finish(&store->pool);
}

static inline shardsim_key key_store_entry(const struct key_store *store, shardsim_key key,
                                           int32_t size_bytes)
{
    if (!store->weight_bits) {
        return key;
    }
    return key << store->weight_bits |
           (uint32_t)(size_bytes - 1) >> (DOCUMENT_SIZE_BITS - store->weight_bits);
}

static inline int64_t key_store_weight(const struct key_store *store, shardsim_key entry)
{
    return 1 + (int64_t)((uint64_t)entry & ((UINT64_C(1) << store->weight_bits) - 1));
}

/* One key in so many is kept, as a bucket has its two ends. */
static inline int64_t key_store_sampling(const struct key_store *store)
{
    return max64(1, store->bucket_size / 2);
}
