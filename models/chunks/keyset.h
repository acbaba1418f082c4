/* The keys of one chunk's documents: add, remove, count, n-th key and cut.
 *
 * Adding a key only appends it. Order is worked out when a question needs it, and only around the
 * answer: the keys lie in unsorted leaves with known bounds, and a large leaf that a question falls
 * in is dealt into smaller ones. Leaves outlive cuts, so no work is done twice.
 *
 * Past a budget, leaves pour their keys into summaries. Counts of documents stay exact; the answers
 * about ranks are then estimates. No other module knows about this. */
#pragma once

#include "models/chunks/key_summary.h"

struct key_leaf {
    struct bag entries;
    struct key_summary summary;
};

/* Zeroed, it is empty. */
struct keyset {
    struct bag added;   /* not in a leaf yet */
    int64_t weight;     /* of all its entries */
    struct bag removed; /* not taken out of their leaves yet */
    int64_t added_before_removed;
    size_t leaf_count;
    shardsim_key *leaf_mins; /* entries; the first leaf takes everything below the second */
    struct key_leaf *leaves;
    int64_t count; /* of the documents in the leaves */
    /* Where the last question led, and the documents before that leaf. A scan asks in key order,
     * and would otherwise count the leaves from the start for each of its cuts. */
    size_t cursor;
    int64_t before_cursor;
};

void keyset_finish(struct keyset *set);

static inline void keyset_add(struct key_store *store, struct keyset *set, shardsim_key key,
                              int32_t size_bytes)
{
    if (RARELY(store->weight_bits)) {
        key = key_store_entry(store, key, size_bytes);
        set->weight += key_store_weight(store, key) - 1;
    }
    set->weight++;
    store->entries++;
    bag_add(&store->pool, &set->added, key);
}

/* The set is not empty, and while it is exact it has the key. */
void keyset_remove(struct key_store *store, struct keyset *set, shardsim_key key,
                   int32_t size_bytes);

int64_t keyset_count(struct key_store *store, struct keyset *set);

/* The rank is below the count. */
struct key_run keyset_at(struct key_store *store, struct keyset *set, int64_t rank);
int64_t keyset_below(struct key_store *store, struct keyset *set, shardsim_key key);

/* Moves the keys from `key` up into `upper`, which is empty. */
void keyset_cut(struct key_store *store, struct keyset *set, shardsim_key key,
                struct keyset *upper);

/* Moves all of `upper`, whose keys start at `key`, into the set. */
void keyset_join(struct key_store *store, struct keyset *set, shardsim_key key,
                 struct keyset *upper);

/* Keeps nothing but summaries, with the store's `bucket_size`. */
void keyset_summarise(struct key_store *store, struct keyset *set);

/* The next three are for a store that makes summaries. */

/* Adds a bucket above all the set's keys. Its weight is in bytes. */
void keyset_append(struct key_store *store, struct keyset *set, struct key_bucket bucket);

/* Adds a bucket anywhere. It takes in the keys that the set has in its range. */
void keyset_overlay(struct key_store *store, struct keyset *set, struct key_bucket bucket);

/* Makes the `from` documents between two keys, both inclusive, into `to` that lie as they did. */
void keyset_rescale(struct key_store *store, struct keyset *set, shardsim_key lowest,
                    shardsim_key highest, int64_t from, int64_t to);
