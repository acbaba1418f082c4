/* A multiset of keys with a known greatest size, as a hash table. */
#pragma once

#include "base/memory.h"
#include "sim/random.h"

#include <shardsim/balancer.h>

/* Its arrays are released with free(). */
struct key_counts {
    size_t size;
    shardsim_key *keys;
    uint32_t *counts; /* one more than the key's count; 0 for a free place */
};

static inline struct key_counts key_counts_create(size_t most)
{
    size_t size = 2 * most + 1;
    return (struct key_counts){size, memory_resize(NULL, size, sizeof(shardsim_key)),
                               memory_allocate(size, sizeof(uint32_t))};
}

static inline size_t key_counts_place(const struct key_counts *set, shardsim_key key)
{
    size_t place = random_below(random_mix_wide(key), set->size);
    while (set->counts[place] && set->keys[place] != key) {
        place = place + 1 < set->size ? place + 1 : 0;
    }
    return place;
}

static inline void key_counts_add(struct key_counts *set, shardsim_key key)
{
    size_t place = key_counts_place(set, key);
    set->keys[place] = key;
    set->counts[place] += set->counts[place] ? 1 : 2;
}

/* False if the key is not there. */
static inline bool key_counts_take(struct key_counts *set, shardsim_key key)
{
    size_t place = key_counts_place(set, key);
    bool present = set->counts[place] > 1;
    set->counts[place] -= present;
    return present;
}
