/* Binary search over keys without branches, which random keys would mispredict half the time. */
#pragma once

#include <shardsim/balancer.h>

/* The last of the sorted keys that is not above `key`, or 0 if all are. There is at least one. */
static inline size_t key_search(const shardsim_key *keys, size_t count, shardsim_key key)
{
    size_t found = 0;
    while (count > 1) {
        size_t half = count / 2;
        found += half & -(size_t)(keys[found + half] <= key);
        count -= half;
    }
    return found;
}

/* The same for many keys, a level at a time, so that their loads overlap. */
static inline void key_search_many(const shardsim_key *keys, size_t count,
                                   const shardsim_key *wanted, size_t wanted_count, size_t *found)
{
    for (size_t i = 0; i < wanted_count; i++) {
        found[i] = 0;
    }
    while (count > 1) {
        size_t half = count / 2;
        for (size_t i = 0; i < wanted_count; i++) {
            found[i] += half & -(size_t)(keys[found[i] + half] <= wanted[i]);
        }
        count -= half;
    }
}
