/* An unordered pile of 64-bit or 128-bit entries, in small pages from a pool. Adding never copies,
 * and emptied pages are used again while they are still in the cache. */
#pragma once

#include "base/numbers.h"

#include <shardsim/balancer.h>

enum { BAG_PAGE_WORDS = 126 };

struct bag_page {
    struct bag_page *next;
    uint64_t words[BAG_PAGE_WORDS];
};

/* Zeroed but for `wide`, it is ready. It owns the pages of all its bags. */
struct bag_pool {
    bool wide; /* whether an entry takes two words */
    struct bag_page *spare, *fresh, *fresh_end;
    void **slabs;
    size_t slab_count;
};

/* Zeroed, it is empty. Every page but the top one is full; that one fills from its end. */
struct bag {
    struct bag_page *top;
    size_t room; /* free words in the top page */
    int64_t count;
};

void bag_pool_finish(struct bag_pool *pool);
void bag_grow(struct bag_pool *pool, struct bag *bag);

static inline void bag_add_as(struct bag_pool *pool, struct bag *bag, shardsim_key entry, bool wide)
{
    if (RARELY(bag->room == 0)) {
        bag_grow(pool, bag);
    }
    size_t room = bag->room - 1;
    if (wide) {
        bag->top->words[room--] = (uint64_t)(entry >> 64);
    }
    bag->top->words[room] = (uint64_t)entry;
    bag->room = room;
    bag->count++;
}

static inline void bag_add(struct bag_pool *pool, struct bag *bag, shardsim_key entry)
{
    bag_add_as(pool, bag, entry, pool->wide);
}

/* Fetches the place of the next entry into the cache. */
static inline void bag_prefetch(const struct bag *bag)
{
    if (bag->room) {
        __builtin_prefetch(&bag->top->words[bag->room - 1]);
    }
}

/* Copies out the top page's entries and drops them from the bag. Returns how many; 0 at the end.
 * With a NULL `give_back` the page stays as it is, so a copy of a bag can be read this way. */
size_t bag_take(const struct bag_pool *pool, struct bag *bag, struct bag_pool *give_back,
                shardsim_key entries[BAG_PAGE_WORDS]);

/* Fills `entries` with some from all through the bag, which is not empty. */
void bag_sample(const struct bag_pool *pool, const struct bag *bag, shardsim_key *entries,
                size_t count);
