/* Binary search over keys without branches, which random keys would mispredict half the time.
 * Most shard keys fit 64 bits; where the caller knows that all do, they are compared as such. */
#pragma once

#include <shardsim/balancer.h>

static inline const shardsim_key *key_search_step(const shardsim_key *base, size_t half,
                                                  shardsim_key key, bool narrow)
{
    if (narrow) {
        return (uint64_t)base[half] <= (uint64_t)key ? base + half : base;
    }
    return base + (half & -(size_t)(base[half] <= key));
}

/* The last of the sorted keys that is not above `key`, or 0 if all are. There is at least one. */
static inline size_t key_search_as(const shardsim_key *keys, size_t count, shardsim_key key,
                                   bool narrow)
{
    const shardsim_key *base = keys;
    for (; count > 1; count -= count / 2) {
        base = key_search_step(base, count / 2, key, narrow);
    }
    return (size_t)(base - keys);
}

static inline size_t key_search(const shardsim_key *keys, size_t count, shardsim_key key)
{
    return key_search_as(keys, count, key, false);
}

/* For steps 1, 2, 3...: the places ever further to either side. One below 0 wraps to a huge one. */
static inline size_t key_search_outward(size_t place, size_t step)
{
    return step % 2 ? place - (step + 1) / 2 : place + step / 2;
}

enum { KEY_SEARCH_GROUP = 8 };

/* The same for a group of keys, which share the loop and overlap their loads. */
static inline void key_search_group(const shardsim_key *keys, size_t count,
                                    const shardsim_key wanted[KEY_SEARCH_GROUP], bool narrow,
                                    size_t found[KEY_SEARCH_GROUP])
{
    const shardsim_key *bases[KEY_SEARCH_GROUP];
    for (size_t i = 0; i < KEY_SEARCH_GROUP; i++) {
        bases[i] = keys;
    }
    for (; count > 1; count -= count / 2) {
        for (size_t i = 0; i < KEY_SEARCH_GROUP; i++) {
            bases[i] = key_search_step(bases[i], count / 2, wanted[i], narrow);
        }
    }
    for (size_t i = 0; i < KEY_SEARCH_GROUP; i++) {
        found[i] = (size_t)(bases[i] - keys);
    }
}
