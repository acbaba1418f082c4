/* The keys of one chunk's documents: add, remove, count, n-th key and cut.
 *
 * Adding a key only appends it. Order is worked out when a question needs it, and only around the
 * answer: the keys lie in unsorted leaves with known bounds, and a large leaf that a question falls
 * in is dealt into smaller ones. Leaves outlive cuts, so no work is done twice.
 *
 * Past a budget, the store keeps one key in `sampling`, at random. Counts of documents stay exact;
 * the answers about ranks are then estimates. No other module knows about this. */
#pragma once

#include "models/chunks/bag.h"
#include "models/chunks/key_select.h"
#include "sim/random.h"

/* What all the sets of a collection share. An entry is a key with its document's weight, less one,
 * in the lowest `weight_bits`. The weight is the size in units that fit those bits. */
struct key_store {
    struct bag_pool pool;
    int weight_bits;
    int64_t entries;
    int64_t sampling, countdown;
    struct random random;
};

/* Zeroed, it is empty. */
struct keyset {
    struct bag added;   /* not in a leaf yet */
    int64_t weight;     /* of all its entries */
    struct bag removed; /* not taken out of their leaves yet */
    size_t leaf_count;
    shardsim_key *leaf_mins; /* entries; the first leaf takes everything below the second */
    struct bag *leaves;
    int64_t count; /* of the entries in the leaves */
    /* Where the last question led, and the entries before that leaf. A scan asks in key order, and
     * would otherwise count the leaves from the start for each of its cuts. */
    size_t cursor;
    int64_t before_cursor;
};

enum { DOCUMENT_SIZE_BITS = 25 };

/* `sized` is for documents that differ in size. */
void key_store_init(struct key_store *store, int key_bits, bool sized, struct random random);
void key_store_finish(struct key_store *store);
void keyset_finish(struct keyset *set);

/* Whether the next document added or removed is one of the sample. */
static inline bool key_store_samples(struct key_store *store)
{
    if (store->sampling == 1) {
        return true;
    }
    if (--store->countdown > 0) {
        return false;
    }
    store->countdown =
        1 + (int64_t)random_below(random_next(&store->random), 2 * store->sampling - 1);
    return true;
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

static inline void keyset_add(struct key_store *store, struct keyset *set, shardsim_key key,
                              int32_t size_bytes)
{
    if (key_store_samples(store)) {
        shardsim_key entry = key_store_entry(store, key, size_bytes);
        set->weight += key_store_weight(store, entry);
        store->entries++;
        bag_add(&store->pool, &set->added, entry);
    }
}

void keyset_remove(struct key_store *store, struct keyset *set, shardsim_key key,
                   int32_t size_bytes);

/* How many keys it keeps. */
int64_t keyset_count(struct key_store *store, struct keyset *set);

/* These take the number of documents that the set stands for. */

/* The rank is below `documents`. False if the sample has no key of this set. */
bool keyset_at(struct key_store *store, struct keyset *set, int64_t documents, int64_t rank,
               struct key_run *run);
int64_t keyset_below(struct key_store *store, struct keyset *set, int64_t documents,
                     shardsim_key key);

/* Moves the keys from `key` up into `upper`, which is empty. */
void keyset_cut(struct key_store *store, struct keyset *set, shardsim_key key,
                struct keyset *upper);

/* Moves all of `upper`, whose keys start at `key`, into the set. */
void keyset_join(struct key_store *store, struct keyset *set, shardsim_key key,
                 struct keyset *upper);

/* Forgets half of the keys. The caller does this to every set and doubles the store's `sampling`.
 */
void keyset_thin(struct key_store *store, struct keyset *set);
